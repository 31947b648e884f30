// Dragging a card within its list. It takes the place of the card that it is dropped on.
const DRAG_THRESHOLD = 4;

function startDrag(event, item, editor, onDrop) {
  if (event.button !== 0 || event.target.closest("input, .icon")) return;
  const items = [...item.parentElement.children].filter((other) => other.matches(".card"));
  const boxes = items.map((other) => other.getBoundingClientRect());
  const from = items.indexOf(item);
  const pitch = boxes[from].height + parseFloat(getComputedStyle(item.parentElement).rowGap);
  const listening = new AbortController();
  let to = from;

  const move = ({ clientY }) => {
    const offset = clientY - event.clientY;
    if (!editor.dragging && Math.abs(offset) < DRAG_THRESHOLD) return;
    if (!editor.dragging) tint(items, from, editor.data.outcomes[item.card.id] ?? {});
    editor.dragging = true;
    item.classList.add("dragged");
    to = Math.max(1, boxes.findLastIndex((box) => clientY >= box.top)); // the source stays first
    item.dataset.outcome = items[to].outcome ?? "";
    items.forEach((other, index) => {
      const shift = index > from && index <= to ? -pitch : index < from && index >= to ? pitch : 0;
      other.style.translate = `0 ${index === from ? offset : shift}px`;
    });
  };
  const end = ({ type }) => {
    listening.abort();
    if (!editor.dragging) return;
    item.classList.remove("dragged");
    for (const other of items) {
      other.style.translate = "";
      delete other.dataset.outcome;
    }
    editor.dragging = false;
    editor.droppedAt = performance.now();
    if (type === "pointerup" && to !== from) onDrop(to);
    else editor.draw();
  };
  const options = { signal: listening.signal };
  window.addEventListener("pointermove", move, options);
  window.addEventListener("pointerup", end, options);
  window.addEventListener("pointercancel", end, options);
}

// Each card shows the outcome of dropping the dragged one on it. `outcomes` goes by the stage that it would follow.
function tint(items, from, outcomes) {
  items.forEach((other, to) => {
    const above = items.slice(0, to > from ? to + 1 : to).findLast((each) => each !== items[from] && each.card.enabled);
    other.dataset.outcome = other.outcome = (above && outcomes[above.card.id]) ?? "";
  });
}
