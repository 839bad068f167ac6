// The server renders every page. This sends it each change, and brings the page up to date in place.
import { morph } from "./morph.js";

const POLL_MILLISECONDS = 250;
const RETRY_MILLISECONDS = 3000;
const CONFLICT_STATUS = 409;
const UNSENT_MESSAGE =
  "The files did not arrive. If you dropped a folder, drop the files in it, or a zip of it. If xlbuild's window was closed, start it again.";
const store = `unsaved ${location.pathname}`;
// What was typed stays here, even through a reload, until the server has it.
const stored = JSON.parse(sessionStorage.getItem(store) ?? "{}");
const unsaved = new Map(stored.fields);
const byId = (id) => document.getElementById(id);
// The server rejects a change if another client has written since `revision`.
const client = unsaved.size ? stored.client : crypto.randomUUID();
let revision = unsaved.size ? stored.revision : Number(byId("page").dataset.revision);
const getVersionHeaders = () => ({ "X-Client": client, "X-Revision": revision });
const named = (name) => [...document.getElementsByName(name)];
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
let queue = Promise.resolve();
let refreshing = new AbortController();
let timer;
let lastAnswer;
// From a rejected change until the next refresh, which shows the state that the change overlooked.
let isStale = false;

function valuesOf(name) {
  const values = named(name).filter((one) => !isTicked(one) || one.checked).map((one) => one.value);
  return values.length ? values : [""];
}

function restore(name, values) {
  named(name).forEach((field, at) => {
    if (isTicked(field)) field.checked = values.includes(field.value);
    else field.value = values[at] ?? "";
  });
}

function remember() {
  sessionStorage.setItem(store, JSON.stringify({ fields: [...unsaved], client, revision }));
}

function stopRefreshing() {
  clearTimeout(timer);
  refreshing.abort();
}

// Changes reach the server one at a time, in the order in which they were made.
function inTurn(send, hurry = "soon") {
  stopRefreshing();
  byId("page").ariaBusy = "true";
  const mine = (queue = queue
    .then(save)
    .then(() => (isStale ? null : send?.()))
    .then((reply) => {
      byId("offline").hidden = true;
      if (reply?.go) location.assign(reply.go);
      else if (mine === queue) refresh(hurry);
    })
    .catch(lostTouch));
  return mine;
}

function lostTouch() {
  byId("offline").hidden = false;
  clearTimeout(timer);
  timer = setTimeout(inTurn, RETRY_MILLISECONDS);
}

async function post(body) {
  const keepalive = `${body}`.length < 60000;
  const response = await fetch(location.pathname, { method: "POST", headers: getVersionHeaders(), body, keepalive });
  if (response.status === CONFLICT_STATUS) return handleConflict();
  if (response.status === 404) return { go: location.pathname };
  if (!response.ok) throw new Error(response.statusText);
  return acceptReply(await response.json());
}

function acceptReply(reply) {
  revision = reply.revision;
  byId("conflict").hidden = true;
  return reply;
}

function handleConflict() {
  isStale = true;
  unsaved.clear();
  remember();
  byId("conflict").hidden = false;
}

async function save() {
  const sent = [...unsaved];
  if (!sent.length) return;
  await post(new URLSearchParams(sent.flatMap(([name, all]) => all.map((value) => [name, value]))));
  for (const [name, values] of sent) if (unsaved.get(name) === values) unsaved.delete(name);
  remember();
}

async function refresh(hurry) {
  stopRefreshing();
  const { signal } = (refreshing = new AbortController());
  try {
    const response = await fetch(location.pathname, { headers: { "X-Refresh": hurry }, signal });
    if (response.status === 403) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (signal.aborted) return;
    document.title = fresh.title;
    const freshRevision = Number(fresh.getElementById("page").dataset.revision);
    morph(byId("page"), fresh.getElementById("page"), {
      isUnsaved: (field) => unsaved.has(field.name),
      overwritesFocused: freshRevision !== revision,
    });
    if (!unsaved.size) revision = freshRevision;
    isStale = false;
    settle();
  } catch {
    if (!signal.aborted) lostTouch();
  }
}

function settle() {
  const onward = document.querySelector("[data-go]");
  if (onward) location.assign(onward.dataset.go);
  for (const error of document.querySelectorAll("details .error:not(:empty)")) {
    error.closest("details").open = true;
  }
  filterNames();
  if (document.querySelector("[data-working]")) timer = setTimeout(refresh, POLL_MILLISECONDS, "soon");
}

function upload(input, files) {
  const slot = byId(`${input.id}-error`);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > Number(input.dataset.limit)) {
    slot.textContent = input.dataset.tooLarge;
    return;
  }
  const body = new FormData();
  for (const file of files) body.append(input.name, file);
  const transfer = byId("transfer");
  const send = () =>
    new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", location.pathname);
      for (const header of Object.entries(getVersionHeaders())) request.setRequestHeader(...header);
      request.upload.onprogress = (event) => {
        transfer.querySelector("progress").value = event.loaded / event.total;
      };
      request.onloadend = () => {
        transfer.hidden = true;
        resolve(request.status ? handleUploadResponse(request) : null);
      };
      request.onerror = () => showUploadError(UNSENT_MESSAGE);
      transfer.querySelector("button").onclick = () => request.abort();
      byId("unsent").hidden = true;
      transfer.hidden = false;
      request.send(body);
    });
  if (files.length) inTurn(send);
}

function handleUploadResponse({ status, statusText, responseText }) {
  if (status === 200) return acceptReply(JSON.parse(responseText));
  if (status === CONFLICT_STATUS) return handleConflict();
  const failure = new DOMParser().parseFromString(responseText, "text/html").getElementById("failure");
  showUploadError(`The upload failed. ${failure?.textContent ?? `The server answered ${status} ${statusText}.`}`);
}

function showUploadError(message) {
  byId("unsent").textContent = message;
  byId("unsent").hidden = false;
}

async function press(button) {
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const page = byId("page");
  const focus = button.dataset.focus;
  // Rows are about to be renumbered, so the page must not wait for a preview.
  await inTurn(() => post(new URLSearchParams({ do: button.dataset.do })), "at-once");
  page.addEventListener("morphed", () => refocus(focus), { once: true });
}

// The pressed button may be gone, and a keyboard must not be sent back to the top.
function refocus(id) {
  const lost = document.activeElement === document.body;
  const error = document.querySelector("main .error:not(:empty)");
  (byId(id) ?? (lost ? byId("main") : null))?.focus({ preventScroll: !id });
  if (!id) error?.scrollIntoView({ block: "nearest" });
}

function insertName(name) {
  const field = byId(lastAnswer) ?? [...document.querySelectorAll("[data-takes-names]")].pop();
  if (!field) return;
  const text = field.value ? name : `=${name}`;
  field.focus();
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function filterNames() {
  const wanted = byId("find-name")?.value.toLowerCase() ?? "";
  for (const row of document.querySelectorAll("[data-name]")) {
    row.closest("tr").hidden = !row.closest("tr").textContent.toLowerCase().includes(wanted);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "find-name") filterNames();
  if (!target.name || target.type === "file") return;
  unsaved.set(target.name, valuesOf(target.name));
  remember();
  inTurn();
});

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  upload(target, [...target.files]);
  target.value = "";
});

document.addEventListener("focusin", ({ target }) => {
  lastAnswer = target.closest("section")?.querySelector("[data-takes-names]")?.id ?? lastAnswer;
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-do], [data-name]");
  if (button && event.detail > 1) return; // the second click of a double click
  if (button?.dataset.do) press(button);
  else if (button) insertName(button.dataset.name);
  const link = event.target.closest("a[href]");
  if (link && unsaved.size && byId("offline").hidden) {
    event.preventDefault();
    await inTurn();
    if (!unsaved.size) location.assign(link.href);
  }
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches("input[type=text]")) {
    target.closest("[data-enter]")?.querySelector(".primary")?.click();
  }
});

// A file that misses its mark must not take the page's place.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zones = document.querySelectorAll(".drop");
    const zone = event.target.closest?.(".drop") ?? (zones.length === 1 ? zones[0] : null);
    for (const one of zones) one.classList.toggle("over", one === zone && type === "dragover");
    if (zone && type === "drop") upload(zone.querySelector("input"), [...event.dataTransfer.files]);
  });
}

// Another tab may have changed the lesson or the class meanwhile.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) inTurn();
});

// This page may have been rendered just before the last change on the one before it arrived.
addEventListener("pageshow", () => {
  for (const [name, values] of unsaved) restore(name, values);
  settle();
  inTurn();
});
