// Puts one of the controls into a Streamlit page. The element is kept, so that what is being typed outlasts a new mount.
const mounted = new Map();

export default async function ({ parentElement, data: [{ stamp, ...spec }] }) {
  await outboxReady;
  let control = parentElement.querySelector("tfdata-control");
  if (!control) {
    // While a page is redrawn, a control that moves is there twice, and either may be the one that stays.
    const earlier = mounted.get(spec.key);
    control = earlier && !earlier.isConnected ? earlier : document.createElement("tfdata-control");
    mounted.set(spec.key, parentElement.appendChild(control));
  }
  control.stamp = stamp;
  control.show({ ...spec, value: window.outbox.valueOf(spec, stamp) });
}
