// The one way from a gesture to the server. Gestures are numbered, and sent again until the server has handled them.
// Whatever is drawn comes with a stamp: the visit, the revision that it shows, and the gestures handled by then.
class Outbox {
  sender = String(Math.random()).slice(2);
  count = 0;
  events = []; // sent, and not yet handled
  latest = new Map(); // each control's last gesture

  update(stamp, report) {
    if (stamp.visit !== this.stamp?.visit) {
      // The server has restarted, and knows nothing of the earlier gestures.
      this.earlier = this.count;
      this.latest.clear();
    }
    Object.assign(this, { stamp, report });
    this.events = this.events.filter((event) => event.number > this.handled(stamp));
  }

  handled(stamp) {
    return stamp.handled[this.sender] ?? this.earlier;
  }

  // Whether something that was drawn with this stamp is older than the last gesture.
  isBehind(stamp) {
    return this.handled(stamp) < this.count;
  }

  // `stamp` is that of what the gesture was made on.
  send(gesture, stamp = this.stamp) {
    const { visit, revision } = stamp;
    const event = { ...gesture, visit, revision, sender: this.sender, number: ++this.count, hasStages: Boolean(window.chainEditor) };
    if (event.control) this.latest.set(event.control, event);
    this.events.push(event);
    this.report("events", [...this.events]);
    return event.number;
  }

  // A control shows its last gesture until it is drawn with the outcome.
  valueOf(spec, stamp) {
    const last = this.latest.get(spec.key);
    return last && last.number > this.handled(stamp) ? last.value : spec.value;
  }
}
