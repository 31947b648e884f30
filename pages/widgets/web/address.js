// The address bar. Its query is written here alone, and only from an answer that has seen every gesture.
class Address {
  push = history.pushState.bind(history);
  replace = history.replaceState.bind(history);
  arrived = true; // the address is one that the browser brought, so spelling it out anew makes no entry

  constructor(outbox) {
    this.outbox = outbox;
    window.addEventListener("popstate", () => this.open());
    // Streamlit would drop the query with each change of page, and a reload would then lose the chain.
    const withQuery = (address) => new URL(location.search, new URL(address, location.href).href.split("?")[0]).href;
    history.replaceState = (state, title, address) => this.replace(state, title, withQuery(address));
    history.pushState = (state, title, address) => withQuery(address) !== location.href && this.push(state, title, withQuery(address));
  }

  open() {
    this.arrived = true;
    this.outbox.send({ do: "return", address: location.search });
  }

  // Without a `query`, the address stays as it is.
  update(query, stamp) {
    if (this.visit && this.visit !== stamp.visit) this.open(); // a restarted server knows only the first address
    this.visit = stamp.visit;
    if (this.outbox.isBehind(stamp)) return;
    if (query && query !== location.search) (this.arrived ? this.replace : this.push)({}, "", query);
    this.arrived = false;
  }
}
