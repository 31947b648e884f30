// What this browser keeps for the visitor: their progress and their demo. The server keeps neither past a visit.
// Tabs share the storage, so a tab writes only over text that it has seen. Any other goes to the server, to be merged.
// The chain from before a lesson is also kept for each tab by itself.
class Memory {
  constructor(outbox) {
    this.outbox = outbox;
    window.addEventListener("storage", () => this.share());
  }

  update(kept, stamp) {
    if (stamp.visit !== this.stamp?.visit) Object.assign(this, { seen: { progress: "", demo: "", chain: "" }, asked: 0 });
    Object.assign(this, { kept, stamp });
    this.share();
  }

  share() {
    for (const [name, text] of Object.entries(this.kept ?? {})) {
      const key = `tfdata-playground ${name}`;
      const storage = name === "chain" ? sessionStorage : localStorage;
      const stored = storage.getItem(key) ?? "";
      if (stored !== this.seen[name]) {
        this.asked = this.outbox.send({ do: "remember", name, base: this.seen[name], stored });
        this.seen[name] = stored;
      } else if (text !== stored && this.outbox.handled(this.stamp) >= this.asked) {
        storage.setItem(key, (this.seen[name] = text));
      }
    }
  }
}
