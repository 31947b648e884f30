// A picture of the Images page, large and beside its original. It is all in the browser, so it opens at once.
function enlarge(frame, root) {
  const id = frame.dataset.enlarge;
  const original = root.querySelector(`[data-original="${id}"]`);
  const figure = (name, caption, src) =>
    el("figure", {}, el("figcaption", {}, el("b", {}, name), caption), el("img", { alt: name, src }));
  const dialog = el(
    "dialog.enlarged",
    {
      "aria-label": "Enlarged picture",
      onclick: () => dialog.close(),
      // Streamlit takes Escape for itself, so the browser would not close the dialog.
      onkeydown: (event) => event.key === "Escape" && dialog.close(),
      onclose: () => dialog.remove(),
    },
    el(
      "div",
      {},
      original && figure("The original", original.title, original.src),
      figure("This version", frame.title, frame.querySelector("img").src),
    ),
    el("div", {}, el("button", { "data-choose": `picture ${id}` }, "Show its variations"), el("button", { autofocus: true }, "Close")),
  );
  root.appendChild(dialog).showModal();
}
