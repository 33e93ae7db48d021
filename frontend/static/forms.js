// Sends a form to the REST interface, and opens the analysis that it answers with, or `data-next`.

function contents(form) {
  const data = new FormData(form);
  // A box that is not ticked sends nothing, which a rerun would take for "as before".
  for (const box of form.querySelectorAll("[type=checkbox]:not(:checked)")) data.set(box.name, "false");
  // A chosen file takes the place of the menu of the same name.
  for (const input of form.querySelectorAll("[type=file]:not([multiple])")) {
    if (input.files.length) data.set(input.name, input.files[0]);
  }
  return [...data].length ? data : null;
}

export function sendToApi(form) {
  const [alert, button, bar] = ["[role=alert]", "button:not([type])", "progress"].map((part) =>
    form.querySelector(part),
  );
  const setBusy = (busy) => {
    button.disabled = busy;
    if (bar) bar.hidden = !busy;
  };
  const fail = (message) => {
    alert.textContent = message;
    alert.hidden = false;
    setBusy(false);
  };
  // The back button may bring the page back as it was left.
  addEventListener("pageshow", () => setBusy(false));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    alert.hidden = true;
    setBusy(true);
    // Unlike fetch, this reports an upload's progress.
    const request = new XMLHttpRequest();
    request.open(form.dataset.method ?? "POST", form.getAttribute("action"));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      if (bar && total) bar.value = loaded / total;
    };
    request.onerror = () => fail("The server could not be reached, or the upload was cut short. Try again.");
    request.onload = () => {
      if (request.status >= 400) fail(request.response?.detail ?? `The server answered ${request.status}.`);
      else if (form.dataset.next === "") location.reload();
      else location.assign(form.dataset.next ?? `/analyses/${request.response.id}`);
    };
    if (form.dataset.method !== "PATCH") return request.send(contents(form));
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify(Object.fromEntries(new FormData(form))));
  });
}
