// Polls the scheduler, and acts on what the user does.

import { drawCharts } from "./charts.js";
import { byId } from "./page.js";
import { rebuilding, showOverview, showVerdict, showWhy } from "./panels.js";

const main = document.querySelector("main");
let overview = null;
let explained = null; // The key whose `why` is open.
let latestPoll = 0;
let timer;

// Paths are relative, so the page also works under a proxy's prefix.
async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const token = sessionStorage.getItem("token");
  // A header's characters are bytes.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  try {
    const response = await fetch(path, {
      headers, method: body ? "POST" : "GET", body: JSON.stringify(body), signal: AbortSignal.timeout(20_000),
    });
    return { ...(await response.json()), locked: response.status === 401 };
  } catch {
    return { ok: false, error: { message: "The scheduler does not answer" } };
  }
}

function showLogin() {
  showVerdict("quiet", "Locked");
  byId("login-error").textContent = sessionStorage.getItem("token") ? "That token is wrong." : "";
  sessionStorage.removeItem("token");
  byId("token").focus();
}

async function poll() {
  clearTimeout(timer);
  const turn = ++latestPoll;
  const key = explained;
  const [data, why] = await Promise.all([ask("dashboard.json"), key !== null && ask("v1/why", { key })]);
  // A later poll has seen the user's latest action.
  if (turn !== latestPoll) return;
  byId("login").hidden = !data.locked;
  if (data.locked) overview = null;
  if (data.ok) overview = data;
  main.hidden = byId("search").hidden = !overview;
  if (data.locked) return showLogin();
  if (!document.hidden) timer = setTimeout(poll, 1000);
  main.classList.toggle("outdated", !data.ok);
  if (!data.ok) return showVerdict("failed", data.error.message);
  showOverview(data);
  drawCharts(data);
  if (why && key === explained) showWhy(key, why);
}

async function rebuild(request, views) {
  const reply = await ask("v1/rebuild", request);
  byId("refusal").textContent = reply.ok ? "" : reply.error.message;
  if (reply.ok) views.forEach((view) => rebuilding.add(view));
  poll();
}

const actions = {
  why(key) {
    explained = byId("key").value = key;
    scrollTo(0, 0);
    poll();
  },
  rebuild: (view) => rebuild({ views: [view] }, [view]),
  rebuildKey: (key) => rebuild({ keys: [key] }, []),
};

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("search", () => actions.why(byId("key").value));
onSubmit("login", () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  poll();
});
main.addEventListener("click", ({ target }) => actions[target.dataset.action]?.(target.dataset.subject));
byId("why-close").addEventListener("click", () => {
  explained = null;
  byId("why").hidden = true;
});
byId("rebuild-all").addEventListener("click", () => {
  if (confirm("Rebuild every entry of every view?")) rebuild({}, Object.keys(overview.views));
});
byId("span").addEventListener("change", () => drawCharts(overview));
document.addEventListener("visibilitychange", () => document.hidden || poll());
poll();
