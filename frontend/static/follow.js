// Shows a running analysis's progress, and loads its result when it ends.

export async function follow(panel) {
  const status = panel.querySelector("[role=status]");
  for (;;) {
    try {
      const response = await fetch(`${panel.dataset.follow}?wait=0.5`);
      if (response.status >= 500) throw new Error(response.statusText);
      const analysis = await response.json();
      if (!["queued", "running"].includes(analysis.status)) return location.reload();
      status.textContent = analysis.message;
      panel.querySelector("progress").value = analysis.progress;
    } catch {
      status.textContent = "The server is not answering. Trying again…";
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}
