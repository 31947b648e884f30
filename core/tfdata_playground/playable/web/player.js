// A playable page. A gesture changes `at`, which is also the address, and the state for that is looked up in the table.
const APP = "http://localhost:8501/";

class Player {
  memory = new CourseMemory();
  controls = new Map();
  earlier = [];
  later = [];

  constructor(table, pictures) {
    Object.assign(this, { table, pictures });
    this.layOut();
    this.chain = new PlayedChain(this.parts.cards, table.chainStyle, (order) => this.go({ order }));
    document.addEventListener("command", ({ detail }) => this.go({ [detail.control]: detail.value }));
    document.addEventListener("click", (event) => this.click(event.target));
    document.addEventListener("keydown", (event) => this.key(event));
    document.addEventListener("pointerover", (event) => this.light(event.target.closest("[data-id]")?.dataset.id));
    for (const type of ["hashchange", "pageshow"]) window.addEventListener(type, () => this.readAddress());
    this.readAddress();
  }

  layOut() {
    const { home, course, madeWith } = this.table;
    const names = ["cards", "hint", "panel", "verdict", "tabs", "controls", "figure", "remark", "unused"];
    const parts = (this.parts = Object.fromEntries(names.map((name) => [name, el("div", { id: name })])));
    parts.code = el("pre.source");
    parts.link = el("p");
    parts.undo = iconButton("undo", "Undo", { onclick: () => this.travel(this.earlier, this.later) });
    parts.redo = iconButton("redo", "Redo", { onclick: () => this.travel(this.later, this.earlier) });
    parts.panel.className = "view";
    parts.panel.ariaLive = "polite";
    const pitfall = ([label, at]) => el("button", { onclick: () => this.go(at, {}) }, label);
    const welcome = course && el("div.welcome", {}, el("span", {}, "Drag a card, or try a mistake:"), Object.entries(course.pitfalls).map(pitfall), el("button.main", { onclick: () => this.go({ view: "Lessons" }) }, "Start the course"));
    const app = el(
      "details",
      {},
      el("summary", {}, `Every state here was computed by real ${madeWith}, when this file was made. For any other, get the app.`),
      el("p", {}, "Install tf.data Playground as its README says, and start it:"),
      el("pre.source", {}, "pip install -r requirements.txt && tfdata-playground"),
      parts.link,
    );
    const code = el("details.code", { open: true }, el("summary", {}, "The chain as code"), parts.code);
    const toolbar = el("div.toolbar", {}, parts.tabs, parts.controls);
    document.body.classList.toggle("alone", !home);
    document.body.append(
      el("header.top", {}, el("h1", {}, "tf.data Playground"), parts.undo, parts.redo),
      el("aside", { "aria-label": "The chain" }, parts.cards, parts.hint),
      el("div.right", {}, el("div.intro", {}, welcome, parts.panel), el("main", {}, toolbar, parts.unused, parts.verdict, parts.figure, parts.remark), code),
      el("footer", {}, app),
    );
  }

  readAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    this.memory.add({ repaired: address.getAll("repaired") }); // some browsers give each file its own storage
    address.delete("repaired");
    this.at = Object.fromEntries(address);
    this.draw();
  }

  // The changes are made to what is on screen, unless they are to start `from` elsewhere.
  go(changes, from = this.at) {
    this.earlier.push(this.at);
    this.later = [];
    this.at = { ...from, ...Object.fromEntries(Object.entries(changes).map(([key, value]) => [key, String(value)])) };
    this.draw();
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.at);
    this.at = from.pop();
    this.draw();
  }

  get index() {
    return Math.min(this.table.steps.length, Math.max(1, parseInt(this.at.step) || 1)) - 1;
  }

  get stand() {
    return this.table.stands[this.table.steps[this.index].stand];
  }

  // The states of a pane that differ from this one in `key` at most.
  beside(pane, state, key) {
    return pane.states.filter(({ at }) => Object.keys(at).every((name) => name === key || at[name] === state.at[name]));
  }

  // What the address lacks, or has wrong, is as at the start.
  find(pane) {
    const [start] = pane.states;
    const wanted = (key) => (pane.states.some(({ at }) => String(at[key]) === this.at[key]) ? this.at[key] : String(start.at[key]));
    const entries = Object.keys(start.at).map((key) => [key, wanted(key)]);
    return pane.states.find(({ at }) => entries.every(([key, value]) => String(at[key]) === value)) ?? start;
  }

  value(number) {
    return JSON.parse(this.table.values[number]);
  }

  draw() {
    const { parts, stand, table } = this;
    const step = table.steps[this.index];
    const listing = Boolean(table.course) && this.at.view === "Lessons";
    const pane = stand.panes.find(({ name }) => name === this.at.view) ?? stand.panes[0];
    const state = step.question ? pane.states[0] : this.find(pane);
    const movable = state.at.order && !step.question ? stand.movable : [];
    const orders = new Map(this.beside(pane, state, "order").map(({ at, outcome }) => [at.order, outcome]));
    const cards = state.cards.map((number) => this.value(number));
    this.chain.show(step.question ? cards.map(unjudged) : cards, state.at.order, orders, movable);
    parts.hint.textContent = movable.length ? (matchMedia("(pointer: coarse)").matches ? "Drag a card by its grip." : "Drag a card that has a grip, or press Alt with Up or Down.") : "";
    parts.code.textContent = this.value(state.code);
    this.drawLink(this.value(state.link));
    this.drawPanel(step, state);
    this.drawControls(pane, state, listing, Boolean(step.question));
    const hidden = listing || step.question;
    this.fill(parts.figure, listing ? this.listHtml() : hidden ? "" : this.value(state.figure));
    this.fill(parts.verdict, hidden ? "" : this.value(state.verdict));
    parts.code.parentElement.hidden = listing;
    parts.unused.textContent = hidden ? "" : this.leftOut(pane);
    parts.remark.textContent = hidden ? "" : pane.note;
    parts.undo.disabled = !this.earlier.length;
    parts.redo.disabled = !this.later.length;
    try {
      history.replaceState(null, "", `#${new URLSearchParams(this.at)}`);
    } catch {} // a sandboxed frame has no address
  }

  // A sentence on the changes to the chain that were made on other views, and that this one does not have.
  leftOut(pane) {
    const names = new Set();
    for (const { controls, states } of this.stand.panes) {
      for (const { key, label, keepsChain } of [{ key: "order", label: "the order" }, ...controls]) {
        const isChanged = key in this.at && key in states[0].at && this.at[key] !== String(states[0].at[key]);
        if (isChanged && !keepsChain && !(key in pane.states[0].at)) names.add(label);
      }
    }
    return names.size ? `${pane.name} shows the chain without your change to ${new Intl.ListFormat("en").format(names)}: that was not computed for it.` : "";
  }

  drawLink(link) {
    const how = link ? ["Then ", el("a", { href: APP + link, target: "_blank" }, "open this very chain in it"), "."] : ["Then open the script under Your script."];
    this.parts.link.replaceChildren(...how);
  }

  drawPanel(step, state) {
    const { lesson } = this.table;
    if (!lesson) return;
    const shown = this.at.shown === "true";
    if (state.solved && !shown) this.memory.add({ repaired: [lesson] });
    const guess = step.keys.length ? this.memory.read().guesses[`${lesson}:${step.stand + 1}`] : Number(shown);
    const focused = this.parts.panel.contains(document.activeElement) && document.activeElement.dataset.lesson;
    this.fill(this.parts.panel, step.question || this.value(state.panels[guess] ?? state.panels[0]));
    this.parts.panel.classList.toggle("last", this.index === this.table.steps.length - 1);
    this.parts.panel.classList.toggle("unsolvable", !Object.keys(this.stand.solution).length);
    if (focused) this.parts.panel.querySelector(`[data-lesson="${focused}"]`)?.focus({ preventScroll: true });
  }

  drawControls(pane, state, listing, asking) {
    const names = [...this.stand.panes.map(({ name }) => name), ...(this.table.course ? ["Lessons"] : [])];
    const tabs = { key: "view", kind: "tabs", label: "Views", options: names.map((name) => [name, name]), value: listing ? "Lessons" : pane.name };
    const own = (spec) => ({ ...spec, value: state.at[spec.key], disabled: this.beside(pane, state, spec.key).length < 2 });
    const control = (spec) => {
      if (!this.controls.has(spec.key)) this.controls.set(spec.key, el("tfdata-control", { "data-control": spec.key }));
      this.controls.get(spec.key).show(spec);
      return this.controls.get(spec.key);
    };
    setChildren(this.parts.tabs, [names.length > 1 && control(tabs)]);
    setChildren(this.parts.controls, listing || asking ? [] : pane.controls.map(own).map(control));
  }

  // The HTML is the app's own, in which users' text is escaped. A chart's script has to run, so it is no innerHTML.
  fill(place, html) {
    if (place.shown === html) return;
    place.shown = html;
    const withPictures = html.replace(/ src="picture:(\d+)"/g, (_, number) => ` src="${this.pictures[number]}"`);
    place.replaceChildren(document.createRange().createContextualFragment(withPictures));
    play(place);
  }

  listHtml() {
    const { list, tours } = this.table.course;
    const holder = el("div.view");
    holder.innerHTML = list;
    for (const button of holder.querySelectorAll("[data-choose]")) {
      if (this.memory.read().repaired.includes(button.dataset.choose.replace(/:\d+$/, ""))) button.querySelector("b").append(" ✓");
    }
    holder.prepend(el("p.tours", {}, tours.map(([name, label]) => el("button", { "data-choose": `${name}:1` }, label))));
    return holder.outerHTML;
  }

  light(id) {
    for (const chip of this.parts.figure.querySelectorAll(".lit")) chip.classList.remove("lit");
    if (id) for (const chip of this.parts.figure.querySelectorAll(`[data-id="${id}"]`)) chip.classList.add("lit");
  }

  click(target) {
    const frame = target.closest("[data-enlarge]");
    if (frame) enlarge(frame, frame.closest(".view"));
    const step = target.closest("[data-lesson]")?.dataset.lesson;
    if (step) this.inLesson(step);
    const choice = target.closest("[data-choose]")?.dataset.choose ?? "";
    const file = this.table.course?.files[choice.replace(/:\d+$/, "")];
    if (file) location.href = file;
    if (choice.startsWith("pick ")) {
      const picked = choice.slice("pick ".length).split(",");
      const order = [...this.chain.orders.keys()].find((each) => String(each.split(",").filter((key) => picked.includes(key))) === String(picked));
      if (order) this.go({ order });
    }
  }

  key(event) {
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
      event.preventDefault();
      return event.shiftKey ? this.travel(this.later, this.earlier) : this.travel(this.earlier, this.later);
    }
    const choice = this.table.lesson && lessonChoice(event);
    if (!choice) return;
    event.preventDefault();
    this.inLesson(choice);
  }

  inLesson(choice) {
    const { lesson, home, steps } = this.table;
    const [action, key] = choice.split(" ");
    const { question, keys, stand } = steps[this.index];
    const here = { step: String(this.index + 1) };
    if (action === "guess") {
      if (!question || !keys.includes(key)) return;
      this.memory.add({ guesses: { [`${lesson}:${stand + 1}`]: keys.indexOf(key) + 1 } });
    }
    if (action === "reset") return this.go({ shown: this.at.shown === "true" }, here);
    if (action === "solve") return this.go({ ...this.stand.solution, shown: true }, here);
    const next = this.index + (action === "back" ? -1 : 1);
    if (action !== "leave" && next < steps.length) return next >= 0 && this.go({ step: next + 1 }, {});
    const ticks = this.memory.read().repaired.map((name) => ["repaired", name]);
    if (home) location.href = `${home}#${new URLSearchParams([["view", "Lessons"], ...ticks])}`;
  }
}

// While a question is open, an error on a card would give the answer away.
function unjudged(card) {
  return { ...card, error: "", inner: card.inner.map(unjudged) };
}

function unpacked(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return text ? new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text() : "";
}

Promise.all([unpacked("table"), unpacked("library")]).then(([table, library]) => {
  if (library) document.head.append(el("script", {}, library));
  window.player = new Player(JSON.parse(table), document.getElementById("pictures").textContent.split("\n"));
});
