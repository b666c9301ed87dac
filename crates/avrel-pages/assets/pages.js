// Search and copy buttons. Everything else on a page works without scripts. Text is only ever set as text.
"use strict";

(() => {
  const MOST_RESULTS = 40;
  const holder = document.querySelector(".search");
  const root = holder.dataset.root;

  function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const label = "Search types, fields and docs";
  const input = element("input", {
    type: "search",
    role: "combobox",
    placeholder: `${label} ( / )`,
    autocomplete: "off",
    "aria-label": label,
    "aria-controls": "results",
    "aria-expanded": "false",
  });
  const list = element("div", { id: "results", class: "results", role: "listbox", hidden: "" });
  holder.append(input, list);

  let entries = null;
  let isLoading = false;
  let chosen = 0;

  window.avrelIndex = (index) => {
    entries = [];
    for (const [name, kind, href, doc, anchor, ...members] of index) {
      const context = name.toLowerCase();
      const short = kind === "subject" || kind === "topic" ? name : name.slice(name.lastIndexOf(".") + 1);
      entries.push({ name, short, kind, href, doc, own: short.toLowerCase(), context, text: doc.toLowerCase() });
      for (let at = 0; at < members.length; at += 2) {
        const [member, doc] = [members[at], members[at + 1]];
        entries.push({ name, short, member, href, anchor, doc, own: member.toLowerCase(), context, text: doc.toLowerCase() });
      }
    }
    search();
  };

  // The index can be large, so it is loaded only when someone means to search.
  function load() {
    if (isLoading) return;
    isLoading = true;
    const script = element("script", { src: `${root}search-index.js` });
    script.onerror = () => (isLoading = false);
    document.head.append(script);
  }

  // Lower is better, and -1 is no match. Each word must be somewhere, and one of them in the entry's own text.
  function rank({ own, context, text, member }, words) {
    let best = 9;
    for (const word of words) {
      if (own.includes(word)) best = Math.min(best, own === word ? 0 : own.startsWith(word) ? 2 : 4);
      else if (context.includes(word)) best = Math.min(best, member ? 9 : 5);
      else if (text.includes(word)) best = Math.min(best, 7);
      else return -1;
    }
    return best === 9 ? -1 : best + (member ? 1 : 0);
  }

  function option({ name, short, kind, member, href, anchor, doc }, at) {
    const place = member && anchor ? `#${anchor}${encodeURIComponent(member)}` : "";
    const title = [element("span", { class: "name" }, member ?? short), member ? ` in ${short}` : ` ${kind}`];
    const below = [name.slice(0, -short.length - 1), doc.slice(0, 200)].filter(Boolean).join(" · ");
    const attributes = { id: `result-${at}`, role: "option", tabindex: "-1", href: root + href + place };
    return element("a", attributes, ...title, element("small", {}, below));
  }

  function search() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    show(words.length > 0);
    if (list.hidden) return;
    const ranked = Array.from({ length: 9 }, () => []);
    for (const entry of entries ?? []) {
      const found = ranked[rank(entry, words)];
      if (found?.length < MOST_RESULTS) found.push(entry);
    }
    const options = ranked.flat().slice(0, MOST_RESULTS).map(option);
    list.replaceChildren(...(options.length ? options : [element("p", {}, entries ? "Nothing matches." : "Loading…")]));
    choose(0);
  }

  function show(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function choose(at) {
    const options = list.querySelectorAll("a");
    if (!options.length) return input.removeAttribute("aria-activedescendant");
    chosen = (at + options.length) % options.length;
    options.forEach((it, position) => it.setAttribute("aria-selected", position === chosen));
    options[chosen].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[chosen].id);
  }

  input.addEventListener("focus", load);
  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) choose(chosen + step);
    else if (event.key === "Enter" && !list.hidden) list.querySelector('[aria-selected="true"]')?.click();
    else if (event.key === "Escape" || event.key === "Tab") return show(false);
    else return;
    event.preventDefault();
  });
  document.addEventListener("click", (event) => event.target === input || show(false));
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.closest("input, textarea, select")) {
      event.preventDefault();
      input.focus();
    }
  });

  const shared = new URLSearchParams(location.search).get("q");
  if (shared) {
    input.value = shared;
    input.focus();
    load();
  }

  for (const source of navigator.clipboard ? document.querySelectorAll(".source") : []) {
    const button = element("button", { type: "button" }, "Copy");
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(source.querySelector("pre").textContent);
      button.textContent = "Copied";
    });
    source.append(button);
  }
})();
