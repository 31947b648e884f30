// The chain as cards. It holds no pipeline of its own: it draws what it is sent, and sends gestures.
class Editor extends Cards {
  editable = true;
  adding = null; // the card after which the menu would add a stage
  touched = new Set(); // the parts whose inputs hold what was entered, and not what was drawn
  code = new CodeView(this);
  fit = new Fit();
  pointed = "";

  constructor() {
    super();
    this.root = el("div.chain", { onkeydown: (event) => this.shortcut(event) });
    for (const type of ["keypress", "keyup"]) this.root.addEventListener(type, (event) => event.stopPropagation());
    // A button that moved between press and release, as when a finding arrives above it, would get no click.
    this.root.addEventListener("pointerdown", (event) => (this.pressed = Boolean(event.target.closest("button"))), true);
    for (const type of ["pointerup", "pointercancel"]) document.addEventListener(type, () => this.release(), true);
  }

  openCard(id) {
    this.open = id;
    this.send({ do: "mode", code: false });
  }

  // Lights these stages wherever they are shown: as code, as cards, as rows and as lanes.
  point(stages) {
    if (this.pointed === String(stages)) return;
    this.pointed = String(stages);
    this.code.light(stages);
    for (const chip of this.root.querySelectorAll("[data-stage]")) chip.classList.toggle("pointed", stages.includes(chip.dataset.stage));
    const kind = this.data.cards.find((card) => stages.includes(card.id))?.kind;
    const lane = kind ? (kind.startsWith("prefetch") ? "ready" : "prepares") : null;
    document.dispatchEvent(new CustomEvent("stages-pointed", { detail: { stages, lane } }));
    const traces = [...document.querySelectorAll(".js-plotly-plot .trace")];
    const isLit = (trace) => trace.__data__?.[0]?.trace?.meta?.some?.((stage) => stages.includes(stage));
    const anyLit = traces.some(isLit);
    for (const trace of traces) trace.style.filter = anyLit && !isLit(trace) ? "opacity(0.25)" : "";
  }

  release() {
    if (this.pressed) setTimeout(() => this.draw());
    this.pressed = false;
  }

  update(parent, data) {
    if (this.parent !== parent) (this.parent = parent).append(this.root);
    window.gestures.pageDrawn(data);
    if (this.data && window.outbox.isBehind(data.stamp)) return; // this answer is older than what is on screen
    if (data.cards || !this.stamp) this.stamp = data.stamp; // that of the cards on screen
    if (data.added && String(data.added) !== String(this.data?.added) && this.data) {
      this.open = data.added[1];
      this.focus = `${this.open} head`;
    }
    if (String(data.scene) !== String(this.data?.scene)) this.open = this.adding = null;
    if (data.cards) this.forgetEntries();
    this.data = { ...data, stages: data.stages ?? this.data.stages, cards: data.cards ?? this.data?.cards ?? [] };
    this.draw();
    this.fit.update(data.fitted);
  }

  send(event) {
    const part = { switch: `head ${event.id}`, set: `form ${event.id}`, source: `form ${event.id}`, optimize: "optimize" }[event.do];
    if (part) this.touched.add(part);
    window.outbox.send(event, this.stamp);
    this.draw();
  }

  // After a quick Undo, the answer is the one from before the entry, so nothing else would draw these parts anew.
  forgetEntries() {
    for (const part of this.touched) this.drawn.delete(part);
    this.touched.clear();
  }

  shortcut(event) {
    event.stopPropagation(); // Streamlit's own single-key shortcuts would fire while typing
    if (event.key === "Escape" && !this.data.code) {
      this.focus = this.adding ? "add" : `${this.open} head`;
      if (this.adding) this.adding = null;
      else this.open = null;
      this.draw();
    }
  }

  draw() {
    if (this.dragging || this.pressed) return;
    const active = this.parent.activeElement;
    const typing = active?.sent !== undefined && active.value !== active.sent;
    const focus = this.focus ?? active?.dataset.focus;
    const { cards, title, canUndo, canRedo, optimize, outputs, output, script, code } = this.data;
    this.root.className = `chain ${this.data.look}`;
    this.drawing = true;
    this.used = new Map();
    setChildren(this.root, [
      this.part("tools", [title, canUndo, canRedo, script, !code], () => this.tools()),
      outputs.length > 1 && this.part("outputs", [outputs, output], () => this.outputs()),
      code ? this.code.draw(cards) : this.list("main", cards),
      !script && !code && this.adder(cards),
      !script && this.part("optimize", optimize, () => this.optimizer()),
    ]);
    this.drawn = this.used;
    const target = [...this.root.querySelectorAll("[data-focus]")].find((e) => e.dataset.focus === focus);
    if (target && target !== this.parent.activeElement) {
      if (typing && !this.focus) target.value = active.value;
      target.focus();
    }
    this.focus = null;
    this.drawing = false;
  }

  tools() {
    const { title, presets, canUndo, canRedo, script, code } = this.data;
    const mode = (label, wanted) =>
      el("button", { "aria-pressed": String(wanted === Boolean(code)), "data-focus": label, onclick: () => this.send({ do: "mode", code: wanted }) }, label);
    const onchange = ({ target }) => {
      const name = target.value;
      target.selectedIndex = 0;
      this.open = null;
      this.send({ do: "preset", name });
    };
    const option = (label) => (name) => el("option", { value: name }, label.startsWith("Mistakes") ? name : name.split(": ")[1]);
    const groups = presets.map(([label, names]) => el("optgroup", { label }, names.map(option(label))));
    const history = (name, label, enabled) =>
      iconButton(name, label, { disabled: !enabled, "data-focus": name, onclick: () => window.outbox.send({ do: name }) });
    return el(
      "div.tools",
      {},
      el("div.modes", { role: "group", "aria-label": "Show the chain as" }, mode("Cards", false), mode("Code", true)),
      el("h2", { title }, title),
      script && iconButton("remove", "Close the script", { onclick: () => this.send({ do: "close" }) }),
      !script && el("select", { "aria-label": "Examples", onchange }, el("option", {}, "Examples"), groups),
      history("undo", "Undo", canUndo),
      history("redo", "Redo", canRedo),
    );
  }

  outputs() {
    const { outputs, output } = this.data;
    const tab = (name) => {
      const attributes = { "aria-pressed": String(name === output), "data-focus": `output ${name}` };
      const compare = { title: `Compare ${name} with ${output}`, onclick: () => this.send({ do: "compare", name }) };
      return el(
        "span",
        {},
        el("button", { ...attributes, onclick: () => this.send({ do: "output", name }) }, name),
        name !== output && el("button.versus", { ...compare, "aria-label": compare.title }, "vs"),
      );
    };
    return el("div.outputs", { role: "group", "aria-label": "Output" }, outputs.map(tab));
  }

  canMove(card) {
    return !this.stage(card).source && !this.stage(card).fixed;
  }

  remarks(card) {
    return [
      card.standIn && this.part(`stand-in ${card.id}`, [card.standIn, card.samples], () => this.standIn(card)),
      (card.note || card.readings?.length > 0) &&
        this.part(`note ${card.id}`, [card.note, card.offers, card.readings], () => this.note(card)),
      card.difference?.concern && this.part(`difference ${card.id}`, card.difference, () => this.difference(card)),
    ];
  }

  form(card) {
    return this.part(`form ${card.id}`, [card.kind, card.params], () => stageForm(card, this));
  }

  note({ id, kind, note, offers, readings }) {
    const button = (label, event) => el("button", { onclick: () => this.send({ id, ...event }) }, label);
    const settings = offers.map(([label, name, value]) => button(label, { do: "set", kind, name, value }));
    const others = readings.map((name) => button(name, { do: "reading", name }));
    const choice = others.length > 0 && ["Or read it as ", ...others];
    return el("p.finding", {}, note, (choice || settings.length > 0) && el("span.samples", {}, ...settings, ...(choice || [])));
  }

  standIn({ id, standIn, samples }) {
    const swap = el("button", { onclick: () => ((this.open = id), this.draw()) }, "Replace");
    const others = samples.map((name) => el("button", { onclick: () => this.send({ do: "sample", id, name }) }, name));
    const offer = others.length > 0 && el("span.samples", {}, "Or use ", others);
    return el("p.finding.mark.stand-in", {}, el("span", {}, el("b", {}, "Stand-in: "), standIn, offer), swap);
  }

  difference({ id, difference }) {
    const match = el("button", { title: "Make val follow train here.", onclick: () => this.send({ do: "match", id }) }, "Match");
    return el("p.finding.warning.difference", {}, el("span", {}, difference.sentence), difference.mendable && match);
  }

  move({ card, siblings }, to) {
    if (to < 1 || to >= siblings.length) return;
    siblings.splice(to, 0, ...siblings.splice(siblings.indexOf(card), 1));
    this.send({ do: "move", id: card.id, after: siblings[to - 1].id });
  }

  adder(cards) {
    const all = (list) => list.flatMap((card) => [card, ...all(card.inner)]);
    const after = all(cards).find((card) => card.id === this.open) ?? cards.at(-1);
    const onclick = () => {
      this.adding = this.adding ? null : after.id;
      this.focus = this.adding && "search";
      this.draw();
    };
    const label = this.adding ? "Close" : after === cards.at(-1) ? "+ Add stage" : `+ Add stage after ${after.kind}`;
    return this.part("adder", [this.adding, label, after.id, after.fits], () =>
      el("div.adder", {}, this.adding && stageMenu(after, this), el("button.add", { "data-focus": "add", onclick }, label)),
    );
  }

  optimizer() {
    const choice = (value, label, title) => {
      const onchange = () => this.send({ do: "optimize", value });
      const attributes = { type: "radio", name: "optimize", "data-focus": label, onchange };
      return el("label.inline", { title }, el("input", { ...attributes, checked: this.data.optimize === value }), label);
    };
    return el(
      "div.optimize",
      { role: "radiogroup", "aria-label": "How the chain runs" },
      choice(false, "Run exactly as written", "Nothing is added, fused or made parallel."),
      choice(true, "With TensorFlow's optimizations", "The default outside this app: it may add a prefetch and rewrite stages."),
    );
  }
}

export default async function ({ parentElement, data: [data] }) {
  await outboxReady;
  window.chainEditor ??= new Editor(); // it outlasts the component, which Streamlit may mount anew
  window.chainEditor.update(parentElement, data);
  window.gestures.handOverPaste();
}
