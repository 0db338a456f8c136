// Draws the timeline that timeline.go packs. Text enters the page only as text
// nodes, and only a batch at a time, so that a long run opens at once.
"use strict";

const EPISODE_BATCH = 50;
const FIRST_EVENTS = 6;
const EVENT_BATCH = 200;

const byId = (id) => document.getElementById(id);
const { episodes, words } = JSON.parse(byId("trace").textContent);
const lowerWords = words.map((word) => word.toLowerCase());
const count = (n) => n.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// Adds the first few items to list, and a button for more.
function appendSome(list, items, draw, few, batch) {
  list.append(...items.slice(0, few).map(draw));
  const rest = items.slice(few);
  if (rest.length === 0) return;
  const button = element("button", "", rest.length > batch ? `Show ${batch} more of ${count(rest.length)}` : `Show ${rest.length} more`);
  const more = element("li", "more", button);
  button.addEventListener("click", () => {
    more.remove();
    appendSome(list, rest, draw, batch, batch);
  });
  list.append(more);
}

function drawEvent([seq, ...places]) {
  const [sort, op, target, notes, caller] = places.map((place) => words[place]);
  const label = element("span", "label", op);
  label.dataset.label = sort === "write" ? "allowed" : sort;
  const source = [caller, `log ${seq}`].filter(Boolean).join(" · ");
  const text = element("div", "", element("code", "", target), " ", element("span", "notes", notes), element("p", "note", source));
  return element("li", "event", label, text);
}

function drawEpisode({ episode, events }) {
  const call = element("div", "call", element("p", episode.isCall ? "" : "note", element("time", "note", episode.time), episode.title));
  if (episode.subject) call.append(element("code", "", episode.subject));
  if (episode.result) call.append(element("p", episode.refused ? "stopped" : "note", episode.result));

  const seen = element("ol", "seen");
  const hidden = episode.events.length - events.length;
  if (episode.events.length === 0) seen.append(element("li", "note", "no event is tied to this call"));
  appendSome(seen, events, drawEvent, FIRST_EVENTS, EVENT_BATCH);
  const side = element("div", "", seen);
  if (hidden > 0) side.append(element("p", "note", `${count(hidden)} filtered out`));
  return element("li", "episode", call, side);
}

// A search that fits a call keeps all its events of the chosen sorts.
function select(search, sorts) {
  const wordFits = lowerWords.map((word) => word.includes(search));
  return episodes.flatMap((episode) => {
    const fits = `${episode.title} ${episode.subject}`.toLowerCase().includes(search);
    const events = episode.events.filter(([, sort, op, target, notes, caller]) =>
      sorts.has(words[sort]) && (fits || wordFits[op] || wordFits[target] || wordFits[notes] || wordFits[caller]));
    const standsAlone = fits && episode.isCall && (sorts.has("call") || (episode.refused && sorts.has("refused")));
    return events.length > 0 || standsAlone ? [{ episode, events }] : [];
  });
}

function refresh() {
  const sorts = new Set(Array.from(byId("filters").querySelectorAll(":checked"), (box) => box.value));
  const chosen = select(byId("search").value.trim().toLowerCase(), sorts);
  const total = (list) => count(list.reduce((sum, { events }) => sum + events.length, 0));
  byId("episodes").replaceChildren();
  appendSome(byId("episodes"), chosen, drawEpisode, EPISODE_BATCH, EPISODE_BATCH);
  byId("shown").textContent = `${total(chosen)} of ${total(episodes)} events match`;
}

byId("filters").addEventListener("input", refresh);
// A browser restores the filters of a page that it goes back to, without an input event.
addEventListener("pageshow", refresh);
byId("viewer").hidden = false;
refresh();
