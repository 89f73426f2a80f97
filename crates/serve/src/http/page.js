// Keeps the view current, and sends approvals. All markup comes from the server, which escapes it.

/** @type {(id: string) => HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(milliseconds: number) => Promise<void>} */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
/**
 * What the person has opened or closed, by id.
 * @type {Map<string, boolean>}
 */
const toggled = new Map();

/** @type {(path: string, body?: object) => Promise<Response>} */
function request(path, body) {
  const token = sessionStorage.getItem("token");
  return fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body ? JSON.stringify(body) : null,
    signal: AbortSignal.timeout(45_000),
  });
}

/** @type {(text: string) => void} */
function tell(text) {
  element("notice").textContent = text;
  element("notice").hidden = text === "";
}

/** @type {() => Promise<void>} */
async function signIn() {
  const [form, input] = [element("login"), /** @type {HTMLInputElement} */ (element("token"))];
  tell(sessionStorage.getItem("token") ? "The cluster does not accept that token." : "");
  sessionStorage.removeItem("token");
  element("view").replaceChildren();
  element("link").textContent = "signed out";
  form.hidden = false;
  input.focus();
  await new Promise((resolve) => {
    form.onsubmit = (event) => resolve(event.preventDefault());
  });
  // A header holds only ASCII, and so does a token.
  sessionStorage.setItem("token", input.value.replace(/[^!-~]/g, ""));
  input.value = "";
  form.hidden = true;
  tell("");
}

/** @type {(html: string) => void} */
function show(html) {
  element("view").innerHTML = html;
  for (const details of document.querySelectorAll("details")) {
    details.open = toggled.get(details.id) ?? details.open;
  }
}

/** @type {(button: HTMLButtonElement) => Promise<void>} */
async function approve(button) {
  // The view may have changed under the pointer, so the question repeats the steps of this very plan.
  const steps = [...(button.parentElement?.querySelectorAll("li") ?? [])].map((step, at) => `${at + 1}. ${step.textContent}`);
  if (!confirm(`${button.textContent}?\n\n${steps.join("\n")}`)) return;
  button.disabled = true;
  try {
    const answer = await (await request("api/v1/workflows", { plan: button.dataset.plan, wait: 0 })).json();
    tell(answer.error ? `Not approved: ${answer.error}` : "");
  } catch {
    tell("No answer came. The incident's timeline shows whether the plan was approved.");
  }
  button.disabled = false;
}

element("view").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) return approve(target);
  const details = target instanceof Element ? target.closest("summary")?.parentElement : null;
  if (details instanceof HTMLDetailsElement) toggled.set(details.id, !details.open);
});

for (let shown = "", isLost = false; ; await pause(400)) {
  try {
    const response = await request(`page?${isLost ? "" : shown}`);
    if (response.status === 401) {
      shown = "";
      await signIn();
      continue;
    }
    if (!response.ok) throw new Error((await response.json()).error);
    const [tag, html] = [response.headers.get("ETag")?.match(/"(.*)"/)?.[1] ?? "", await response.text()];
    // Drawing anew would drop the selection of someone who is copying a command.
    if (tag !== shown && getSelection()?.isCollapsed !== false) {
      show(html);
      shown = tag;
    }
    element("link").textContent = tag === shown ? "live" : "paused while text is selected";
    if (isLost) tell("");
    isLost = false;
  } catch (error) {
    isLost = true;
    element("link").textContent = "not connected";
    tell(`This is out of date: ${error instanceof Error ? error.message : error}`);
    await pause(2000);
  }
}
