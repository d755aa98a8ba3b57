// What the pages add where scripts run. Every page can be read and used without it.
"use strict";

const tooltip = document.getElementById("tooltip");

// The server writes all times, in the zone that a cookie names.
function offerOtherZone() {
  const button = document.getElementById("zone");
  const other = button.dataset.zone === "UTC" ? Intl.DateTimeFormat().resolvedOptions().timeZone : "UTC";
  if (other === button.dataset.zone) return;
  button.textContent = `use ${other}`;
  button.hidden = false;
  button.addEventListener("click", () => {
    document.cookie = `runtrail_zone=${other}; path=/; max-age=31536000; samesite=lax`;
    location.reload();
  });
}

// A <title> shows too slowly for sweeping over a chart, and never for the keyboard.
// Each chart is one stop for Tab, and the arrow keys move within it.
function prepareCharts(page) {
  for (const title of page.querySelectorAll("main svg title")) {
    title.parentNode.dataset.tip = title.textContent;
    title.parentNode.setAttribute("aria-label", title.textContent);
    title.remove();
  }
  for (const chart of page.querySelectorAll(".chart")) {
    const bars = [...chart.querySelectorAll("a")];
    bars.forEach((bar, i) => bar.setAttribute("tabindex", i === bars.length - 1 ? 0 : -1));
  }
}

function showTooltip({ target, clientX }) {
  const owner = target.closest?.("[data-tip]");
  tooltip.hidden = !owner;
  if (!owner) return;
  tooltip.textContent = owner.dataset.tip;
  tooltip.style.left = "0";
  const box = owner.getBoundingClientRect();
  const centre = (clientX ?? box.left + box.width / 2) - tooltip.offsetWidth / 2;
  const above = box.top - tooltip.offsetHeight - 8;
  tooltip.style.left = `${Math.max(4, Math.min(centre, document.documentElement.clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${above > 0 ? above : box.bottom + 8}px`;
}

function moveInChart(event) {
  const bars = [...(event.target.closest(".chart")?.querySelectorAll("a") ?? [])];
  const at = bars.indexOf(event.target);
  const next = bars[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key]];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.target.setAttribute("tabindex", -1);
  next.setAttribute("tabindex", 0);
  next.focus();
}

// Only what differs is changed, which keeps the scroll position, the focus and selected text. A form that is open is left alone.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh) || (shown.matches?.("details[open]") && fresh.matches?.("details"))) return;
  if (shown.nodeName !== fresh.nodeName || shown.id !== fresh.id || !fresh.attributes) return shown.replaceWith(fresh);
  for (const { name } of [...shown.attributes]) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (name !== "tabindex") shown.setAttribute(name, value);
  // Banners come and go at the top, so the children are paired from the end.
  const [old, wanted] = [shown, fresh].map((parent) => [...parent.childNodes].reverse());
  wanted.forEach((child, i) => (old[i] ? update(old[i], child) : shown.prepend(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

// If a refresh fails the page says so: one that has stopped must not pass for a quiet fleet.
async function refresh(shownAt) {
  const main = document.querySelector("main");
  await new Promise((resolve) => setTimeout(resolve, main.dataset.refresh * 1000));
  if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

  const notice = document.getElementById("stale");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(60000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    if (!fresh?.dataset.refresh) throw new Error(fresh?.querySelector("p").textContent ?? `the answer was ${response.status}`);
    prepareCharts(page);
    update(document.querySelector("header nav"), page.querySelector("header nav"));
    update(main, fresh);
    tooltip.hidden = true;
    shownAt = new Date();
    notice.hidden = true;
  } catch (error) {
    const when = shownAt.toLocaleTimeString([], { timeZone: document.getElementById("zone").dataset.zone });
    notice.textContent = `This page shows the fleet as it was at ${when}, and cannot refresh: ${error.message}`;
    notice.hidden = false;
  }
  refresh(shownAt);
}

offerOtherZone();
prepareCharts(document);
document.addEventListener("pointermove", showTooltip);
document.addEventListener("focusin", showTooltip);
// Focus scrolls a bar into view, so the tip of a focused bar moves along. Any other goes.
document.addEventListener("scroll", () => tooltip.hidden || showTooltip({ target: document.activeElement }), { passive: true });
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") tooltip.hidden = true;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.closest("#query")?.requestSubmit();
  moveInChart(event);
});
// A button whose work takes long says that it has been pressed.
document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) Object.assign(submitter, { disabled: true, textContent: submitter.dataset.busy });
});
if (document.querySelector("main[data-refresh]")) refresh(new Date());
