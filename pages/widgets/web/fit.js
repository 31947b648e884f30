// When a lesson is presented, the page under its panel shrinks until the main picture of each chain is in the window.
class Fit {
  static ZOOMS = [1, 0.94, 0.88, 0.82, 0.76, 0.7];
  observer = new ResizeObserver(() => requestAnimationFrame(() => this.apply()));

  constructor() {
    window.addEventListener("resize", () => this.apply());
  }

  // `pictures` is how many have to fit. With none, the page has its own size.
  update(pictures) {
    this.pictures = pictures;
    this.observer.disconnect();
    for (const part of document.querySelectorAll(".st-key-page, .st-key-panel")) this.observer.observe(part);
  }

  apply() {
    const page = document.querySelector(".st-key-page");
    if (!page) return;
    const main = [...page.querySelectorAll("[data-testid=stBidiComponentIsolated]")].slice(0, this.pictures).at(-1);
    const scrolled = page.closest("[data-testid=stMain]").scrollTop;
    const fits = (zoom) => {
      page.style.zoom = zoom;
      return !main || main.getBoundingClientRect().bottom + scrolled <= window.innerHeight;
    };
    if (!Fit.ZOOMS.some(fits)) page.style.zoom = 1; // it has to be scrolled anyway
  }
}
