// Ticks and guesses, kept in the browser. A frame may have no storage, and then they last as long as the page.
class CourseMemory {
  static KEY = "tfdata-playground course";
  kept = { repaired: [], guesses: {} };

  read() {
    try {
      const { repaired, guesses } = JSON.parse(localStorage[CourseMemory.KEY]);
      this.kept = { repaired: [...new Set([...repaired, ...this.kept.repaired])], guesses: { ...guesses, ...this.kept.guesses } };
    } catch {}
    return this.kept;
  }

  add({ repaired = [], guesses = {} }) {
    const known = this.read();
    this.kept = { repaired: [...new Set([...known.repaired, ...repaired])], guesses: { ...known.guesses, ...guesses } };
    try {
      localStorage[CourseMemory.KEY] = JSON.stringify(this.kept);
    } catch {}
  }
}
