// The searchable list of stages. Those that fit the element at that place come first.
function stageMenu(after, editor) {
  const stages = editor.data.stages;
  const list = el("div.choices");
  const pick = (kind) => {
    editor.adding = null;
    editor.send({ do: "add", kind, after: after.id });
  };
  const fill = () => {
    const query = search.value.trim().toLowerCase().replaceAll(" ", "_");
    const about = (kind) => `${stages[kind].family} ${stages[kind].help} ${stages[kind].words}`.toLowerCase().replaceAll(" ", "_");
    const fit = (kind) => ({ true: 0, undefined: 1, false: 2 })[after.fits[kind]];
    const rank = (kind) => (kind === query ? 0 : kind.includes(query) ? 3 : 6) + fit(kind);
    const kinds = Object.keys(stages)
      .filter((kind) => !stages[kind].source && (kind.includes(query) || about(kind).includes(query)))
      .sort((a, b) => rank(a) - rank(b));
    const choice = (kind) =>
      el(
        after.fits[kind] === false ? "button.misfit" : "button",
        { style: `--stage: ${stages[kind].colour}`, "data-kind": kind, title: stages[kind].help, onclick: () => pick(kind) },
        el("b", {}, kind),
        el("span", {}, stages[kind].help),
      );
    list.replaceChildren(...(kinds.length ? kinds.map(choice) : [el("p.help", {}, "No stage matches.")]));
  };
  const search = el("input", {
    "data-focus": "search",
    "aria-label": "Search stages",
    placeholder: `Search for a stage to follow ${after.kind}`,
    oninput: fill,
    onkeydown: (event) => event.key === "Enter" && list.querySelector("button")?.click(),
  });
  fill();
  return el("div.menu", {}, search, list);
}
