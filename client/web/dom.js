// Builds elements. A string is always text, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of that name.
 */
function dressed(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(dressed(document.createElement(tag), attributes), ...children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * Leaves text that has not changed alone, so that it stays selected and is not read out again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} value
 * @param {(value: string) => void} onChange
 */
export function picker(label, options, value, onChange) {
  const select = h(
    "select",
    { name: label, change: () => onChange(select.value) },
    options.map(([each, text]) => h("option", { value: each, selected: each === value }, text)),
  );
  return h("label", { class: "picker" }, h("span", {}, label), select);
}

/**
 * Calls `draw` soon after it is asked to, but leaves the browser most of its time however slow that is.
 * @param {() => void} draw
 * @param {AbortSignal} signal
 */
export function throttled(draw, signal) {
  let isDue = false;
  let notBefore = 0;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(
      () =>
        requestAnimationFrame(() => {
          isDue = false;
          if (signal.aborted) return;
          const start = performance.now();
          draw();
          notBefore = performance.now() + Math.max(200, 8 * (performance.now() - start));
        }),
      notBefore - performance.now(),
    );
  };
}
