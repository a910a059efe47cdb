const TEAS = [
  { name: "Assam", priceCents: 450 },
  { name: "Sencha", priceCents: 625 },
];

export function listTeas() {
  return TEAS;
}
