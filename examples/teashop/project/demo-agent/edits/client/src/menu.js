function lineOf(tea) {
  return `${tea.name}  $${(tea.price_cents / 100).toFixed(2)}`;
}

export function menuOf(teas) {
  return teas.map(lineOf).join("\n");
}
