const TEAS = [{ name: "Assam" }, { name: "Sencha" }];

export function listTeas() {
  return TEAS;
}
