// A chain's cards, for the app and for a playable page. Each adds `draw`, `move` and `canMove`.
class Cards {
  open = null; // the card whose form is showing
  drawn = new Map();
  editable = false;

  remarks() {
    return [];
  }

  form() {
    return null;
  }

  // A script's stages bring their own description.
  stage(card) {
    return card.stage ?? this.data.stages[card.kind];
  }

  // A part is rebuilt only when what it shows has changed, so typing and clicking survive updates.
  part(key, state, build) {
    const signature = JSON.stringify(state);
    const kept = this.drawn.get(key);
    const part = kept?.signature === signature ? kept : { signature, element: build() };
    this.used.set(key, part);
    return part.element;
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
      ...this.remarks(card),
      ...card.findings.map((finding) => this.part(`finding ${card.id} ${finding.rule}`, finding, () => findingNote(finding))),
      open && this.form(card),
      open && card.spec && this.part(`spec ${card.id}`, card.spec, () => el("p.spec", {}, "Gives ", el("code", {}, card.spec))),
      card.inner.length && this.part(`label ${card.id}`, card.kind, () => el("p.inner", {}, innerLabel)),
      card.inner.length && this.list(card.id, card.inner),
    ]);
    return item;
  }

  head(card, number, open) {
    const stage = this.stage(card);
    const removable = this.editable && !stage.source;
    const movable = this.canMove(card);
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
        title: [this.editable && "Click to edit.", movable && "Drag, or press Alt with Up or Down, to move."].filter(Boolean).join(" "),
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
