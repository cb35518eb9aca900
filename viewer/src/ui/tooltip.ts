// One tooltip for all pictures. It is outside the tree of components, so that moving the pointer
// redraws nothing else.

const GAP = 14;
const element = document.createElement("div");
element.className = "tooltip";
element.setAttribute("role", "status");
element.hidden = true;
document.body.append(element);

/** The first line is the heading. The place is in the window's pixels. */
export function showTooltip(lines: string[], x: number, y: number): void {
  element.textContent = "";
  for (const line of lines.filter(Boolean)) {
    element.appendChild(document.createElement("div")).textContent = line;
  }
  element.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = element;
  element.style.left = `${Math.max(0, Math.min(x + GAP, innerWidth - width - GAP))}px`;
  element.style.top = `${y + GAP + height < innerHeight ? y + GAP : y - GAP - height}px`;
}

export function hideTooltip(): void {
  element.hidden = true;
}
