// The cards of a playable page. A card can be dropped only where the order that results was computed.
class PlayedChain extends Cards {
  constructor(host, style, choose) {
    super();
    this.choose = choose;
    this.parent = host.attachShadow({ mode: "open" });
    this.root = el("div.chain");
    const narrow = matchMedia("(max-width: 800px)"); // low cards leave room for the figure below them
    (narrow.onchange = () => this.root.classList.toggle("large", narrow.matches))();
    this.parent.append(el("style", {}, style), this.root);
  }

  // `orders` has the outcome of each order that can be chosen.
  show(cards, order, orders, movable) {
    Object.assign(this, { order, orders, movable });
    const outcomes = {};
    for (const card of cards.filter((each) => this.canMove(each))) {
      outcomes[card.id] = {};
      for (let to = 1; to < cards.length; to++) {
        const above = cards.filter((each) => each !== card).slice(0, to).findLast((each) => each.enabled);
        const found = this.orderWith(card, cards, to);
        outcomes[card.id][above.id] = found ? orders.get(found) : "not computed";
      }
    }
    const signature = String(movable);
    if (signature !== this.signature) this.drawn = new Map(); // the grips change
    this.signature = signature;
    this.data = { cards, outcomes, differing: [] };
    this.draw();
  }

  draw() {
    if (this.dragging) return;
    const focus = this.parent.activeElement?.dataset.focus;
    this.used = new Map();
    setChildren(this.root, [this.list("main", this.data.cards)]);
    this.drawn = this.used;
    [...this.root.querySelectorAll("[data-focus]")].find((each) => each.dataset.focus === focus)?.focus({ preventScroll: true });
  }

  canMove(card) {
    return this.movable.includes(card.id);
  }

  // Where the very order is missing, the cards that cannot move keep their places and the others pass around them.
  orderWith(card, cards, to) {
    const keys = this.order.split(",");
    const others = cards.filter((each) => each !== card);
    const wanted = [...others.slice(0, to), card, ...others.slice(to)].map((each) => each.id).filter((id) => keys.includes(id));
    if (this.orders.has(String(wanted))) return String(wanted);
    const among = (ids) => String(ids.filter((id) => this.movable.includes(id)));
    if (among(wanted) === among(keys)) return null;
    return [...this.orders.keys()].find((order) => among(order.split(",")) === among(wanted));
  }

  // A key moves a card by one place, or on to the next at which it can stand.
  move({ card, siblings }, to) {
    const direction = Math.sign(to - siblings.indexOf(card));
    const dropped = performance.now() - (this.droppedAt ?? -1000) < 20;
    for (let place = to; place >= 1 && place < siblings.length; place += direction) {
      const order = this.orderWith(card, siblings, place);
      if (order && order !== this.order) return this.choose(order);
      if (dropped) break;
    }
    this.draw();
  }
}
