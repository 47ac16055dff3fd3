// Keeps a page up to date, and says so when it cannot. The server renders; this only swaps parts in.
const STALE_MS = 4000, SETTLE_MS = 400, PICTURE_MS = 400;
const [clock, stale, main] = ["clock", "stale", "main"].map((id) => document.getElementById(id));
const title = document.title, refreshMs = main.dataset.refreshS * 1000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
// When the banner and the page's body were last heard of. The wall clock, unlike the page's own,
// runs on while a tablet sleeps.
const heard = { pulse: Date.now(), page: Date.now() };
let changed = false;

// Changes only what differs, so that focus, scrolling and pictures stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.tagName === "IMG" && "moving" in old.dataset && "moving" in fresh.dataset) return;
  if (old.tagName === "IMG" && old.getAttribute("src") === fresh.getAttribute("src")) return;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const parts = [...fresh.childNodes];
  parts.forEach((part, place) => {
    const there = old.childNodes[place];
    const twin = part.id ? [...old.children].find((child) => child.id === part.id)
      : there && !there.id && there.nodeName === part.nodeName && there;
    if (!twin || twin !== there) old.insertBefore(twin || part, there ?? null);
    if (twin) patch(twin, part);
    else if (part.classList?.contains("raised")) {
      part.classList.add("arriving");
      setTimeout(() => part.classList.remove("arriving"), SETTLE_MS);
    }
  });
  while (old.childNodes.length > parts.length) old.lastChild.remove();
}

async function update(url, within) {
  const answer = await fetch(url, { signal: AbortSignal.timeout(STALE_MS) });
  if (answer.redirected) location.reload(); // logged out, or the page is gone
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const part of fresh.querySelectorAll(`${within} [data-live]`)) {
    const old = document.getElementById(part.id);
    if (old) patch(old, part);
  }
}

async function forever(step) {
  for (;;) await step().catch(() => sleep(500));
}

const zone = `linewatch-zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
changed = !document.cookie.split("; ").includes(zone);
document.cookie = `${zone}; path=/; max-age=31536000; samesite=lax`;

forever(async () => {
  const before = clock.dataset.revision;
  await update(`/pulse?after=${before}`, ":is(header, .notices)");
  heard.pulse = Date.now();
  changed ||= clock.dataset.revision !== before;
  document.title = (+clock.dataset.waiting ? `(${clock.dataset.waiting}) ` : "") + title;
  await sleep(50);
});

forever(async () => {
  await sleep(250);
  if (!changed && Date.now() - heard.page < refreshMs) return;
  changed = false;
  await update(location.href, "main");
  heard.page = Date.now();
});

setInterval(() => {
  const late = Date.now() - Math.min(heard.pulse, heard.page + refreshMs) > STALE_MS;
  if (late && stale.hidden) {
    stale.querySelector("time").textContent = new Date(heard.pulse).toLocaleTimeString("en-GB");
  }
  stale.hidden = !late;
}, 250);

// Two pictures at a time, since a browser has only six connections, and alarms need one.
for (const lane of [0, 1]) {
  forever(async () => {
    const pause = sleep(PICTURE_MS);
    for (const [place, picture] of document.querySelectorAll("img[data-moving]").entries()) {
      const { top, bottom } = picture.getBoundingClientRect();
      if (place % 2 !== lane || document.hidden || bottom < 0 || top > innerHeight) continue;
      const url = new URL(picture.src);
      url.searchParams.set("frame", Date.now());
      await new Promise((done) => Object.assign(picture, { onload: done, onerror: done, src: url }));
    }
    await pause;
  });
}

const mark = (picture) => picture.classList.toggle("absent", !picture.naturalWidth);
for (const name of ["load", "error"]) {
  document.addEventListener(name, ({ target }) => target.tagName === "IMG" && mark(target), true);
}
[...document.images].filter((picture) => picture.complete).forEach(mark);
