// Starts the page that --html writes. Its source of trials is the JSON inside the file, where `nofluke view` asks a server.
{
  const data = JSON.parse(document.getElementById("data").textContent);
  const texts = new Map();
  const wordsIn = (value) => (typeof value === "object" ? Object.values(value ?? {}).map(wordsIn).join("\n") : `${value}`);
  const source = {
    async trial(run, number) {
      if (!data.trials[`${run}:${number}`]) throw new Error("this trial was left out to keep the file small. `nofluke view` shows it");
      return data.trials[`${run}:${number}`];
    },
    async search(run, text) {
      if (!texts.size) for (const [key, trial] of Object.entries(data.trials)) texts.set(key, wordsIn({ ...trial, page: null }).toLowerCase());
      return [...texts].filter(([key, words]) => key.startsWith(run) && words.includes(text.toLowerCase())).map(([key]) => +key.split(":").at(-1));
    },
  };
  document.body.append(h("header.bar", h("b", "nofluke"), h("span.muted", "Release report")), h("main", reportView(source, data)));
}
