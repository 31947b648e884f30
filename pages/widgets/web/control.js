// Puts one of the controls into a Streamlit page. The element is kept, so that what is being typed outlasts a new mount.
const mounted = new Map();

export default async function ({ parentElement, data: { stamp, ...spec } }) {
  await outboxReady;
  if (!mounted.has(spec.key)) mounted.set(spec.key, document.createElement("tfdata-control"));
  const control = mounted.get(spec.key);
  if (control.parentElement !== parentElement) parentElement.append(control);
  control.stamp = stamp;
  control.show({ ...spec, value: window.outbox.valueOf(spec, stamp) });
}
