// What this browser keeps for the visitor: their progress and their demo. The server keeps neither past a visit.
class Memory {
  constructor(editor) {
    this.editor = editor;
    window.addEventListener("storage", ({ key }) => key === Memory.key("demo") && this.recall());
  }

  static key(name) {
    return `tfdata-playground ${name}`;
  }

  // Only what has changed in this tab is written, so that an idle tab undoes nothing of another's.
  update({ visit, kept }) {
    const before = this.kept;
    this.kept = kept;
    if (visit !== this.visit) {
      this.visit = visit;
      return this.recall();
    }
    for (const [name, text] of Object.entries(kept)) if (text !== before[name]) localStorage.setItem(Memory.key(name), text);
  }

  recall() {
    const [progress, demo] = ["progress", "demo"].map((name) => localStorage.getItem(Memory.key(name)));
    if (progress !== null || demo !== null) this.editor.send({ do: "remember", progress: progress ?? "", demo: demo ?? "" });
  }
}
