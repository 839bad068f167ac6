// Makes a part of the page like a fresh copy, and keeps the focus, the caret and what is unfolded.

// `policy.isUnsaved(field)` protects a field's value; `policy.overwritesFocused` lifts the focused one's protection.
export function morph(old, fresh, policy) {
  update(old, fresh, policy);
  old.dispatchEvent(new Event("morphed"));
}

function update(old, fresh, policy) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const wanted = { value: fresh.value, checked: fresh.checked };
  const isSame = old.isEqualNode(fresh);
  if (!isSame) updateAttributes(old, fresh);
  if (!isSame || old.querySelector("[name]")) updateChildren(old, fresh, policy);
  if (old.matches("input[name], textarea, select") && old.type !== "file" && !policy.isUnsaved(old)) {
    if (old.value !== wanted.value && (policy.overwritesFocused || !isBeingTyped(old))) old.value = wanted.value;
    if (old.matches("input")) old.checked = wanted.checked;
  }
}

function isBeingTyped(field) {
  return field === document.activeElement && field.matches("[type=text], textarea");
}

function updateAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// Nodes are added and removed but never moved, since moving one takes the focus from it.
function updateChildren(old, fresh, policy) {
  const ids = new Map([...old.children].filter((one) => one.id).map((one) => [one.id, one]));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? ids.get(child.id) : !next?.id && next;
    if (!match || match.parentNode !== old || match.nodeName !== child.nodeName) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = removed(next);
    next = match.nextSibling;
    update(match, child, policy);
  }
  while (next) next = removed(next);
}

function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}
