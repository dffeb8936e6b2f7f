// Every page works without this. It adds local times, live news, kept drafts and keys.
"use strict";

const POLL_MS = 2000;
// A second tap that was meant for the last request must not answer the next one.
const SETTLING_MS = 600;
const YEARLESS_MS = 180 * 24 * 3600 * 1000;
const TIME_FORMATS = {
  full: { dateStyle: "medium", timeStyle: "medium" },
  short: { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
};

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const waitingRows = () => all(".queue li:not(.gone)");
const answerForm = one("form.answer");

function localise() {
  for (const time of all("time[data-format]")) {
    const moment = new Date(time.dateTime);
    const format = Date.now() - moment > YEARLESS_MS ? "full" : time.dataset.format;
    time.textContent = moment.toLocaleString(undefined, TIME_FORMATS[format]);
  }
}

// News

function refreshSlots(news) {
  for (const fresh of all("[data-slot]", news)) {
    for (const slot of all(`[data-slot="${fresh.dataset.slot}"]`)) {
      if (slot.textContent !== fresh.textContent) slot.replaceChildren(...fresh.cloneNode(true).childNodes);
    }
  }
}

// Rows are only ever added at the end. One that is answered is struck out where it stands.
function refreshQueue(queue, news) {
  for (const row of waitingRows()) {
    if (!one(`[data-slot="left-${row.dataset.request}"]`, news)) {
      row.classList.add("gone");
      one("[data-slot]", row).textContent = "Closed";
    }
  }
  const arrivals = all(".queue li", news);
  queue.append(...arrivals);
  if (arrivals.length) one("#announcer").textContent = `${arrivals.length} new in the queue`;
}

async function poll() {
  const pulse = one(".pulse");
  try {
    const address = new URL(document.body.dataset.news, location);
    for (const row of waitingRows()) address.searchParams.append("known", row.dataset.request);
    const reply = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(10000) });
    if (reply.type === "opaqueredirect") return showPulse(pulse, "Signed out. Please reload", true);
    if (!reply.ok) throw new Error(reply.statusText);
    const news = new DOMParser().parseFromString(await reply.text(), "text/html");
    refreshSlots(news);
    if (one(".queue")) refreshQueue(one(".queue"), news);
    for (const late of all("[data-disable]", news)) one(`#${late.dataset.disable}`)?.setAttribute("disabled", "");
    document.title = one("[data-title]", news).textContent + document.title.replace(/^\(.*?\) /, "");
    showPulse(pulse, "Live", false);
  } catch {
    showPulse(pulse, "No connection. Trying again", true);
  }
  setTimeout(poll, document.hidden ? 5 * POLL_MS : POLL_MS);
}

function showPulse(pulse, text, isLost) {
  if (pulse.textContent !== text) pulse.textContent = text;
  pulse.classList.toggle("lost", isLost);
}

// Drafts outlive a reload, a look at another request and a new sign-in, but not the tab.

function keepDrafts() {
  for (const sent of all("[data-sent]")) sessionStorage.removeItem(sent.dataset.sent);
  for (const field of all("[data-draft]")) {
    field.value ||= sessionStorage.getItem(field.dataset.draft) ?? "";
    field.addEventListener("input", () => sessionStorage.setItem(field.dataset.draft, field.value));
  }
}

// Keys. A and R only choose a button, so that typing outside the note can never answer.

let chosen = null;

function choose(button) {
  chosen = button;
  button?.focus({ focusVisible: true });
}

function step(by) {
  const links = all(".queue a");
  const current = links.findIndex((link) => link.matches("[aria-current], :focus"));
  const ahead = by > 0 ? links.slice(current + 1) : links.slice(0, Math.max(current, 0)).reverse();
  const next = ahead.find((link) => !link.closest(".gone"));
  if (one(".desk")) next?.click();
  else next?.focus();
}

const KEYS = {
  a: () => choose(one("#approve")),
  r: () => choose(one("#reject")),
  n: () => one("#note")?.focus(),
  j: () => step(1),
  k: () => step(-1),
};

function onKey(event) {
  if (event.repeat && event.target.matches("button")) return event.preventDefault();
  if (event.target === chosen && !["Enter", "Tab", "Shift"].includes(event.key)) {
    chosen.blur();
    if (event.key === " ") event.preventDefault();
  }
  if (event.key !== "Enter") chosen = null;
  if (event.key === "Escape") return document.activeElement.blur();
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !one("#use-keys").checked) return;
  const act = KEYS[event.key.toLowerCase()];
  if (act) {
    event.preventDefault();
    act();
  }
}

function listenForKeys(toggle) {
  toggle.closest(".keys").hidden = false;
  toggle.checked = localStorage.getItem("keys") !== "off";
  toggle.addEventListener("change", () => localStorage.setItem("keys", toggle.checked ? "on" : "off"));
  document.addEventListener("keydown", onKey);
}

function guardAgainstDoubleAnswers(form) {
  let isReady = false;
  const settle = () => setTimeout(() => form.toggleAttribute("data-ready", (isReady = true)), SETTLING_MS);
  addEventListener("pageshow", settle);
  form.addEventListener("submit", (event) => {
    if (!isReady) return event.preventDefault();
    isReady = false;
    setTimeout(settle, POLL_MS);
  });
}

localise();
keepDrafts();
if (one("#use-keys")) listenForKeys(one("#use-keys"));
if (answerForm) guardAgainstDoubleAnswers(answerForm);
if (document.body.dataset.news) {
  showPulse(one(".pulse"), "Live", false);
  setTimeout(poll, POLL_MS);
}
