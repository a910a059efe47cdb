/**
 * What a build offers, as facts that can be compared. Each command, route or tool is a section that
 * maps the path of every field, such as `.tasks[].id`, to its types.
 */
export type Surface = Map<string, Fields>;
export type Fields = Map<string, Set<string>>;

/** Stands among an input's types when the input must be given. */
export const REQUIRED = "required";

export function note(fields: Fields, path: string, ...types: string[]) {
  fields.set(path, new Set([...(fields.get(path) ?? []), ...types]));
  return fields;
}

export function fieldsOfValue(value: unknown, fields: Fields = new Map(), path = "") {
  if (Array.isArray(value)) {
    note(fields, path, "array");
    for (const item of value) fieldsOfValue(item, fields, `${path}[]`);
  } else if (value !== null && typeof value === "object") {
    note(fields, path, "object");
    for (const [key, item] of Object.entries(value)) fieldsOfValue(item, fields, `${path}.${key}`);
  } else note(fields, path, value === null ? "null" : typeof value);
  return fields;
}

/** The object variants of a union are kept apart by their constant, as in `[]<reopen>.id`. */
export function fieldsOfSchema(schema, fields: Fields = new Map(), path = "") {
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) {
    for (const variant of variants) {
      const tag = Object.values(variant.properties ?? {}).find((each) => "const" in each)?.const;
      fieldsOfSchema(variant, fields, tag === undefined ? path : `${path}<${tag}>`);
    }
    return fields;
  }
  const values = "const" in schema ? [schema.const] : schema.enum;
  note(fields, path, ...(values?.map(literal) ?? [schema.type ?? "any"].flat()));
  if (schema.items) fieldsOfSchema(schema.items, fields, `${path}[]`);
  if (typeof schema.additionalProperties === "object") {
    fieldsOfSchema(schema.additionalProperties, fields, `${path}.*`);
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    fieldsOfSchema(property, fields, `${path}.${key}`);
    if (schema.required?.includes(key)) note(fields, `${path}.${key}`, REQUIRED);
  }
  return fields;
}

export const literal = (value: unknown) => JSON.stringify(value);

const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf(".")));
const shown = (types: Iterable<string>) => [...types].sort().join("|");

/** One line for each object, under the names of all the sections that have just these fields. */
export function format(surface: Surface) {
  const namesByBody = new Map<string, string[]>();
  for (const [name, fields] of surface) {
    const lines = new Map<string, string>();
    for (const [path, types] of fields) {
      const parent = parentOf(path);
      const field = `${path.slice(parent.length)}:${shown(types)}`;
      lines.set(parent, `${lines.get(parent) ?? `  $${parent}`} ${field}`);
    }
    const body = [...lines.values()].join("\n");
    namesByBody.set(body, [...(namesByBody.get(body) ?? []), name]);
  }
  return [...namesByBody].map(([body, names]) => `${names.join("\n")}\n${body}\n`).join("\n");
}

export function parse(text: string): Surface {
  const surface: Surface = new Map();
  for (const block of text.trimEnd().split("\n\n")) {
    const fields: Fields = new Map();
    for (const line of block.split("\n")) {
      if (!line.startsWith("  $")) {
        surface.set(line, fields);
        continue;
      }
      const [parent, ...entries] = line.slice("  $".length).split(" ");
      for (const entry of entries) {
        const colon = entry.indexOf(":");
        note(fields, parent + entry.slice(0, colon), ...entry.slice(colon + 1).split("|"));
      }
    }
  }
  return surface;
}

type Keeps = (then: Set<string>, now: Set<string>) => boolean;

function changes(released: Surface, today: Surface, keeps: Keeps) {
  return [...released].flatMap(([name, fields]) => {
    if (!today.has(name)) return [`${name} is gone`];
    return [...fields].flatMap(([path, then]) => {
      const now = today.get(name).get(path);
      if (!now) return [`${name}: $${path} is gone`];
      return keeps(then, now) ? [] : [`${name}: $${path} was ${shown(then)}, and is ${shown(now)}`];
    });
  });
}

function accepts(types: Set<string>, type: string) {
  const wider = type.startsWith('"') ? "string" : type === "integer" ? "number" : type;
  return type === REQUIRED || [type, wider, "any"].some((each) => types.has(each));
}

/** An input may accept more than it did, and a new one must be optional. */
export function brokenInputs(released: Surface, today: Surface) {
  const newlyRequired = [...released].flatMap(([name, then]) =>
    [...(today.get(name) ?? [])]
      .filter(([path, types]) => types.has(REQUIRED) && !then.get(path)?.has(REQUIRED))
      .filter(([path]) => then.has(parentOf(path)))
      .map(([path]) => `${name}: $${path} is newly required`),
  );
  const keeps: Keeps = (then, now) => [...then].every((type) => accepts(now, type));
  return [...changes(released, today, keeps), ...newlyRequired];
}

/** An output keeps its types. One that was only ever seen as null may have any. */
export function brokenOutputs(released: Surface, today: Surface) {
  return changes(released, today, (then, now) => [shown(now), "null", "any"].includes(shown(then)));
}
