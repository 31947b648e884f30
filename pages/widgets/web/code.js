// The chain as code. What is typed stays here, also over a reload, until it has become the chain or is discarded.
const [DRAFT, BASE, ASIDE] = ["chain code draft", "chain code base", "chain code aside"];
const TOKENS = /(#.*)|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?<=\.)(\w+)(?=\()/g;

class CodeView {
  draft = sessionStorage.getItem(DRAFT); // null while the text is the chain's own
  base = sessionStorage.getItem(BASE); // the chain's code when the draft was begun
  aside = sessionStorage.getItem(ASIDE); // a draft whose chain has been changed in another way
  given = null; // the event that sent the draft, and its text

  constructor(editor) {
    this.editor = editor;
    this.lines = el("div.lines", { "aria-hidden": "true" });
    this.area = el("textarea", {
      "aria-label": "The chain as code",
      "data-focus": "code",
      spellcheck: "false",
      autocapitalize: "off",
      oninput: () => this.type(this.area.value),
      onkeydown: (event) => this.key(event),
      onpointermove: (event) => this.pointAt(event.clientY),
      onpointerleave: () => this.pointAt(-1),
    });
    this.sheet = el("div.sheet", {}, this.lines, this.area);
    this.root = el("div.code");
  }

  get code() {
    return this.editor.data.code;
  }

  type(text) {
    this.draft = text === this.code?.text ? null : text;
    this.base = this.code?.text ?? null;
    if (text === this.aside) this.aside = null;
    this.editor.draw();
    this.keep();
  }

  keep() {
    for (const [key, text] of [[DRAFT, this.draft], [BASE, this.base], [ASIDE, this.aside]]) {
      if (text === null) sessionStorage.removeItem(key);
      else if (text.length < 1e6) sessionStorage.setItem(key, text);
    }
  }

  // The draft gives way when it has become the chain, and when an example, Undo or a control has changed the chain.
  follow(code, answer) {
    const taken = answer && !answer.problem && !this.given.taken;
    if (!taken && code.text === this.base) return;
    if (taken) {
      this.given.taken = true;
      if (this.draft === this.given.text) this.draft = null;
    } else if (this.draft !== null && this.base !== null) {
      [this.aside, this.draft] = [this.draft, null];
    }
    this.base = code.text;
    this.keep();
  }

  key(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !this.code.editable) return;
    event.preventDefault();
    this.give(this.editor.data.script ? "run" : "read");
  }

  give(action, text = this.area.value) {
    const own = this.editor.data.script ? [] : (this.code?.text ?? "").split("\n").filter(Boolean);
    const kept = new Set(text.split("\n"));
    const edited = own.length > 0 && 2 * own.filter((line) => kept.has(line)).length >= own.length;
    this.given = { event: window.outbox.count + 1, text, edited };
    this.editor.send({ do: action, text, edited });
  }

  // Code that is pasted onto the page is read at once.
  paste(text) {
    this.type(text);
    this.give("read", text);
  }

  // The server's answer to the text that was last given.
  get answer() {
    const typed = this.code.typed;
    return typed && typed.event === this.given?.event ? typed : null;
  }

  draw(cards) {
    const { code, answer, editor, given } = this;
    this.follow(code, answer);
    const draft = code.editable ? this.draft : null;
    const text = draft ?? code.text;
    const problem = answer?.problem && given.text === text ? answer.problem : null;
    const marks = problem ? [{ ...problem, tone: "error" }] : draft === null ? code.marks : [];
    if (this.area.value !== text) this.area.value = text;
    this.area.readOnly = !code.editable;
    this.stages = draft === null ? code.stages : [];
    const numbered = text.split("\n", 5000).map((line, index) => {
      const tones = marks.filter((mark) => mark.line === index + 1).map((mark) => mark.tone);
      return editor.part(`line ${index}`, [line, tones], () => el(["div", ...new Set(tones)].join("."), {}, coloured(line)));
    });
    setChildren(this.lines, numbered);
    const remarks = draft === null && answer && !answer.problem ? answer : {};
    const isNew = (mark) => mark === marks.find(({ text }) => text === mark.text);
    setChildren(this.root, [
      editor.part("chips", cards.map(({ id, kind, enabled, standIn }) => [id, kind, enabled, standIn]), () => this.chips(cards)),
      this.sheet,
      editor.part("actions", [draft === null, code.editable, editor.data.script, problem, code.scripts], () => this.actions(draft, problem)),
      this.aside !== null && code.editable && editor.part("aside", null, () => this.setAside()),
      editor.part("remarks", [remarks, given?.text.length], () => this.remarks(remarks)),
      ...marks.filter(isNew).map((mark, index) => editor.part(`mark ${index}`, mark, () => this.mark(mark))),
      code.printed && editor.part("printed", code.printed, () => el("div.printed", {}, el("b", {}, "It printed"), el("pre", {}, code.printed))),
      code.helpers && this.helpers(code.helpers),
    ]);
    if (problem && !given.shown) this.lines.children[problem.line - 1]?.scrollIntoView({ block: "nearest" });
    if (problem) given.shown = true;
    return this.root;
  }

  chips(cards) {
    const chip = (card) =>
      el(
        `button.stage${card.enabled ? "" : ".off"}${card.standIn ? ".stand-in" : ""}`,
        {
          "data-stage": card.id,
          style: `--stage: ${this.editor.stage(card).colour}`,
          title: "Open its card",
          onclick: () => this.editor.openCard(card.id),
          onpointerenter: () => this.editor.point([card.id]),
          onpointerleave: () => this.editor.point([]),
        },
        card.kind,
      );
    return el("div.chips", {}, cards.map(chip));
  }

  actions(draft, problem) {
    const script = this.editor.data.script;
    const button = (label, onclick, more = {}) => el("button", { onclick, "data-focus": label, ...more }, label);
    if (!this.code.editable) return el("p.help", {}, "Edit it in your own editor. It runs again when you save.");
    if (draft === null && !script) return el("p.help", {}, "Edit it, or paste a tutorial's code over it. Then press Ctrl+Enter.");
    const main = { class: "main", title: "Ctrl+Enter" };
    return el(
      "div.actions",
      {},
      script && button("Run it", () => this.give("run"), main),
      button(script ? "Read it as cards" : "Make it the chain", () => this.give("read"), script ? {} : main),
      !script && problem?.needsPython && this.code.scripts && button("Run it as a script", () => this.give("run")),
      draft !== null && button("Discard", () => this.type(this.code.text)),
    );
  }

  setAside() {
    const forget = () => {
      this.aside = null;
      this.editor.draw();
      this.keep();
    };
    return el(
      "div.remarks",
      { role: "status" },
      "The chain has changed, so the edit that you had not applied was set aside.",
      el("div.actions", {}, el("button", { onclick: () => this.type(this.aside) }, "Bring my edit back"), el("button", { onclick: forget }, "Discard it")),
    );
  }

  mark({ line, tone, text, stage }) {
    return el(
      `p.finding.mark.${tone}`,
      { role: tone === "error" && "alert" },
      el("span", {}, line > 0 && el("b", {}, `Line ${line}${tone === "stand-in" ? ", stand-in" : ""}: `), text),
      stage && el("button", { onclick: () => this.editor.openCard(stage) }, "Replace"),
    );
  }

  remarks({ passedOver, remarks }) {
    if (!passedOver || (this.given.edited && !passedOver.length && !remarks.length)) return el("div", { hidden: true });
    const list = (title, items, tag) =>
      items.length && [el("b", {}, title), el("ul", {}, items.map(({ line, text }) => el("li", {}, `Line ${line}: `, el(tag, {}, text))))];
    const button = (label, onclick) => el("button", { onclick }, label);
    return el(
      "div.remarks",
      {},
      list("Passed over in your text", passedOver, "code"),
      list("Read in another way", remarks, "span"),
      el(
        "div.actions",
        {},
        button("Show my text again", () => this.type(this.given.text)),
        this.code.scripts && button("Run my text as a script", () => this.give("run", this.given.text)),
      ),
    );
  }

  helpers(text) {
    const fold = this.editor.part("helpers", null, () => el("details.helpers", {}, el("summary", {}, "The helpers that it uses")));
    const body = this.editor.part("helper text", text, () => el("pre", {}, text.split("\n").flatMap((line) => [...coloured(line), "\n"])));
    setChildren(fold, [fold.firstChild, body]);
    return fold;
  }

  pointAt(y) {
    const index = [...this.lines.children].findIndex((line) => {
      const { top, bottom } = line.getBoundingClientRect();
      return top <= y && y < bottom;
    });
    this.editor.point(this.stages[index] ?? []);
  }

  light(stages) {
    [...this.lines.children].forEach((line, index) =>
      line.classList.toggle("pointed", Boolean(this.stages?.[index]?.some((stage) => stages.includes(stage)))),
    );
  }
}

function coloured(line) {
  const pieces = [];
  let end = 0;
  for (const match of line.length < 2000 ? line.matchAll(TOKENS) : []) {
    pieces.push(line.slice(end, match.index), el(match[1] ? "span.comment" : match[2] ? "span.text" : "span.method", {}, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, line.slice(end)];
}
