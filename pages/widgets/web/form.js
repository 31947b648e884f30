// A stage's form, drawn from the fields that its definition declares.
function stageForm(card, editor) {
  const stage = editor.stage(card);
  const fields = (rare) => stage.fields.filter((f) => f.rare === rare).map((f) => formField(card, f, editor));
  const rare = fields(true);
  const ontoggle = (event) => (editor.showRare = event.target.open);
  return el(
    "div.form",
    {},
    stage.source && !editor.data.script && sourcePicker(card, editor),
    el("p.help", {}, stage.help, " ", el("i", {}, stage.example)),
    fields(false),
    rare.length && el("details", { open: editor.showRare, ontoggle }, el("summary", {}, "More settings"), el("div", {}, rare)),
  );
}

function sourcePicker(card, editor) {
  const stages = editor.data.stages;
  const kinds = Object.keys(stages).filter((kind) => stages[kind].source && stages[kind].inner === stages[card.kind].inner);
  const onchange = (event) => editor.send({ do: "source", id: card.id, kind: event.target.value });
  const picker = select({ "data-focus": `${card.id} source`, onchange }, kinds, card.kind);
  return el("div.field.wide", {}, el("label", {}, el("span", {}, "source"), picker));
}

function formField(card, field, editor) {
  const value = card.params[field.name];
  const set = (next) => editor.send({ do: "set", id: card.id, kind: card.kind, name: field.name, value: next });
  const shared = { "data-focus": `${card.id} ${field.name}` };
  const name = el("span", {}, field.name);
  if (field.control === "switch") {
    const box = el("input", { ...shared, type: "checkbox", checked: value === true, onchange: () => set(box.checked) });
    return el("div.field.wide", { title: field.help }, el("label.inline", {}, box, name));
  }
  let control;
  if (field.control === "choice") {
    control = select({ ...shared, onchange: () => set(control.value) }, field.choices, value);
  } else {
    const commit = () => {
      if (control.value !== control.sent) set((control.sent = control.value));
    };
    control = el("input", {
      ...shared,
      value: String(value),
      spellcheck: "false",
      autocomplete: "off",
      placeholder: field.optional ? "none" : "",
      onblur: () => editor.drawing || commit(),
      onkeydown: (event) => event.key === "Enter" && commit(),
    });
    control.sent = control.value;
  }
  const presets = field.presets.map(([label, preset]) => {
    const attributes = { "data-focus": `${card.id} ${field.name} ${label}`, "aria-pressed": String(preset === value) };
    return el("button", { ...attributes, title: preset, onclick: () => set(preset) }, label);
  });
  return el(
    field.wide || presets.length ? "div.field.wide" : "div.field",
    { title: field.help },
    el("label", {}, name, control),
    field.control === "text" && el("p.help", {}, field.help),
    presets.length && el("div.presets", {}, presets),
  );
}
