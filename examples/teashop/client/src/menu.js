function lineOf(tea) {
  return tea.name;
}

export function menuOf(teas) {
  return teas.map(lineOf).join("\n");
}
