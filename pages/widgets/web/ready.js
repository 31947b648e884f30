// Components load in any order, and each of them needs the outbox.
const outboxReady = new Promise((resolve) => (window.outbox ? resolve() : document.addEventListener("outbox-ready", resolve, { once: true })));
