// The chain as cards. It holds no pipeline of its own: it draws what it is sent, and sends gestures.
class Editor {
  open = null; // the card whose form is showing
  adding = null; // the card after which the menu would add a stage
  drawn = new Map();
  touched = new Set(); // the parts whose inputs hold what was entered, and not what was drawn
  code = new CodeView(this);
  fit = new Fit();
  pointed = "";

  constructor() {
    this.root = el("div.chain", { onkeydown: (event) => this.shortcut(event) });
    for (const type of ["keypress", "keyup"]) this.root.addEventListener(type, (event) => event.stopPropagation());
    document.addEventListener("keydown", (event) => this.undoKeys(event));
    document.addEventListener("paste", (event) => this.paste(event));
    // A button that moved between press and release, as when a finding arrives above it, would get no click.
    this.root.addEventListener("pointerdown", (event) => (this.pressed = Boolean(event.target.closest("button"))), true);
    for (const type of ["pointerup", "pointercancel"]) document.addEventListener(type, () => this.release(), true);
  }

  paste(event) {
    const text = event.clipboardData.getData("text");
    const typing = event.composedPath()[0].matches?.("input, textarea, [contenteditable]");
    if (!typing && this.root.isConnected && /Dataset|dataset|\.(map|batch|shuffle|prefetch)\(/.test(text)) this.code.paste(text);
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

  undoKeys(event) {
    const typing = event.composedPath()[0].matches?.("input:not([type=checkbox], [type=radio], [type=range]), textarea");
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !typing && this.root.isConnected) {
      event.preventDefault(); // the browser would also undo the last typing, in whichever field that was
      window.outbox.send({ do: event.shiftKey ? "redo" : "undo" });
    }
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

  // A script's stages bring their own description.
  stage(card) {
    return card.stage ?? this.data.stages[card.kind];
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
    } else {
      this.undoKeys(event);
    }
  }

  // A part is rebuilt only when what it shows has changed, so typing and clicking survive updates.
  part(key, state, build) {
    const signature = JSON.stringify(state);
    const kept = this.drawn.get(key);
    const part = kept?.signature === signature ? kept : { signature, element: build() };
    this.used.set(key, part);
    return part.element;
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
    const topic = (name) => name.split(": ")[0];
    const option = (name) => el("option", { value: name }, name.slice(topic(name).length + 2));
    const groups = [...Map.groupBy(presets, topic)].map(([label, names]) => el("optgroup", { label }, names.map(option)));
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

  list(key, cards) {
    const list = this.part(`list ${key}`, null, () => el("ol"));
    setChildren(list, cards.map((card) => this.card(card, cards)));
    return list;
  }

  card(card, siblings) {
    const open = this.open === card.id;
    const number = siblings.indexOf(card) + 1;
    const item = this.part(`card ${card.id}`, card.kind, () =>
      el("li.card", { "data-kind": card.kind, style: `--stage: ${this.stage(card).colour}` }),
    );
    Object.assign(item, { card, siblings });
    item.classList.toggle("off", !card.enabled);
    item.classList.toggle("differs", this.data.differing.includes(card.id));
    item.classList.toggle("failed", Boolean(card.error));
    const innerLabel = this.stage(card).nested ? "for each element x" : "with this chain";
    const shown = [card.kind, card.caption, card.call, card.enabled, card.params.cost_ms, card.shared, card.difference, card.line, number, open];
    setChildren(item, [
      this.part(`head ${card.id}`, shown, () => this.head(card, number, open)),
      card.error && this.part(`error ${card.id}`, card.error, () => el("p.error", {}, card.error)),
      card.standIn && this.part(`stand-in ${card.id}`, [card.standIn, card.samples], () => this.standIn(card)),
      (card.note || card.readings?.length > 0) &&
        this.part(`note ${card.id}`, [card.note, card.offers, card.readings], () => this.note(card)),
      card.difference?.concern && this.part(`difference ${card.id}`, card.difference, () => this.difference(card)),
      ...card.findings.map((finding) => this.part(`finding ${card.id} ${finding.rule}`, finding, () => findingNote(finding))),
      open && this.part(`form ${card.id}`, [card.kind, card.params], () => stageForm(card, this)),
      open && card.spec && this.part(`spec ${card.id}`, card.spec, () => el("p.spec", {}, "Gives ", el("code", {}, card.spec))),
      card.inner.length && this.part(`label ${card.id}`, card.kind, () => el("p.inner", {}, innerLabel)),
      card.inner.length && this.list(card.id, card.inner),
    ]);
    return item;
  }

  head(card, number, open) {
    const stage = this.stage(card);
    const removable = !stage.source;
    const movable = removable && !stage.fixed;
    const item = () => head.parentElement;
    const toggle = () => {
      if (performance.now() - (this.droppedAt ?? -1000) < 50) return; // the click that ends a drag
      this.open = open ? null : card.id;
      this.adding = null;
      this.draw();
    };
    const remove = () => {
      const { siblings } = item();
      this.focus = `${siblings[number - 2]?.id} head`;
      siblings.splice(number - 1, 1);
      this.send({ do: "remove", id: card.id });
    };
    const onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (step && event.altKey && movable) this.move(item(), number - 1 + step);
      else if (step) item().parentElement.children[number - 1 + step]?.querySelector(".name").focus();
      else if (event.key === "Delete" && removable) remove();
      if (step) event.preventDefault();
    };
    const cost = Number(card.params.cost_ms);
    const name = el(
      "button.name",
      {
        "data-focus": `${card.id} head`,
        "aria-expanded": String(open),
        title: movable ? "Click to edit. Drag, or press Alt with Up or Down, to move." : "Click to edit.",
        onclick: toggle,
        onkeydown,
      },
      el(
        "span.title",
        {},
        el("b", {}, `${card.kind} `),
        el("span", {}, `${card.caption} `),
        ["source", "augment"].includes(stage.family) && !stage.inner && !card.difference && el("em", {}, stage.family),
        card.line && el("em", {}, card.line),
        card.shared && el("em", {}, "shared"),
        card.difference && !card.difference.concern && el("em", {}, card.difference.sentence),
        cost > 0 && el("em.cost", {}, `${cost} ms simulated`),
      ),
      el("code", {}, card.enabled ? card.call : "switched off"),
    );
    const power = el("input.switch", {
      type: "checkbox",
      role: "switch",
      checked: card.enabled,
      title: "Switch on or off",
      "aria-label": `Use ${card.kind}`,
      "data-focus": `${card.id} switch`,
      onchange: () => this.send({ do: "switch", id: card.id, enabled: power.checked }),
    });
    const head = el(
      movable ? "div.head.movable" : "div.head",
      { onpointerdown: (event) => movable && startDrag(event, item(), this, (to) => this.move(item(), to)) },
      el("span.handle", {}, el("small", {}, String(number)), movable && icon("grip")),
      name,
      removable && !this.data.script && power,
      removable && iconButton("remove", `Delete ${card.kind}`, { onclick: (event) => event.detail < 2 && remove() }),
    );
    return head;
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

// One line, so that the chain keeps its place on screen. It opens to the evidence.
function findingNote({ severity, summary, evidence }) {
  return el(`details.finding.${severity}`, {}, el("summary", { title: severity }, summary), evidence);
}

// Like replaceChildren, but children that stay are not detached, and so keep their focus.
function setChildren(parent, children) {
  const wanted = children.filter(Boolean);
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

export default async function ({ parentElement, data }) {
  await outboxReady;
  window.chainEditor ??= new Editor(); // one for all pages: each page mounts the component anew
  window.chainEditor.update(parentElement, data);
}
