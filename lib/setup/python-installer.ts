import { type Install, type Installer, type Project, programOf } from "./installer";
import { joined, placeFrom, wordsOf } from "./steps";

const READS =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.(lock|toml)|Pipfile(\.lock)?|pylock.*\.toml|[^/]*requirements[^/]*\.(txt|in)|requirements\/.*\.(txt|in)|\.python-version|\.tool-versions)$/;

const MAKES_VENV = /^(python[\d.]* -m (venv|virtualenv)|virtualenv|uv venv)( |$)/;
const SYNCS = /^(uv sync|poetry (install|sync)|pdm (install|sync)|pipenv (install|sync))( |$)/;
const PIP = /^(python[\d.]* -m pip|pip[\d.]*|uv pip) install /;

/** These compile the project's source into the virtual environment, even for an editable install. */
const COMPILES = /^\s*build-backend\s*=\s*["'](maturin|scikit_build_core|mesonpy|py_build_cmake)/m;

const NAMES_FILE = /^(-r|-c|--requirements?|--constraints?)$/;
const NAMES_FOLDER = /^(-f|--find-links)$/;
const NAMES_NO_COPY = /^(-e|--editable|-p|--python|--cache-dir)$/;

/** The files and folders that pip's arguments have it read or copy, by their paths from the root. */
function readByPip(args: string[], from: string, folder: string, project: Project): string[] {
  const words = args.flatMap(
    (word) => /^(-[rce]|--[\w-]+(?==))=?(.+)/.exec(word)?.slice(1) ?? word,
  );
  return words.flatMap((word, index) => {
    const option = words[index - 1] ?? "";
    if (NAMES_FILE.test(option)) {
      const file = placeFrom(from, word);
      const inside = wordsOf(project.text(file).replace(/(^|\s)#.*/g, ""));
      // A file that includes itself is pip's to complain of.
      const rest = {
        ...project,
        text: (other: string) => (other === file ? "" : project.text(other)),
      };
      return [file, ...readByPip(inside, joined(file, ".."), folder, rest)];
    }
    const isLocal =
      /^([./~]|file:|[\w-]+\/|\S+\.(whl|tar\.gz)$)/.test(word) || NAMES_FOLDER.test(option);
    if (!isLocal || NAMES_NO_COPY.test(option)) return [];
    return placeFrom(folder, word.replace(/^file:|\[.*/g, ""));
  });
}

/** The local packages that a lock file has copied, where an editable one is only linked. */
function copiedByLock(folder: string, project: Project): string[] {
  const locks = ["uv.lock", "poetry.lock"].map((name) => project.text(joined(folder, name)));
  const sources =
    /^source = \{ (?:directory|path) = "(.*?)"|^type = "(?:directory|file)"\s+url = "(.*?)"/gm;
  return [...locks.join("\n").matchAll(sources)].map(([, uv, poetry]) =>
    placeFrom(folder, uv ?? poetry ?? ""),
  );
}

export const pythonInstaller: Installer = ({ words: [first, ...args], folder }, project) => {
  const line = [programOf(first), ...args].join(" ");
  const reading = (alsoReads: string[]): Install | null =>
    // With the root among them, what is installed is the project's own source.
    alsoReads.includes("") || line.includes("$")
      ? null
      : { runtime: "python3", fills: "venv", reads: READS, alsoReads, again: [] };
  if (MAKES_VENV.test(line)) return reading([]);
  const manifests = project.files.filter((file) => /(^|\/)pyproject\.toml$/.test(file));
  if (manifests.some((file) => COMPILES.test(project.text(file)))) return null;
  if (PIP.test(line)) return reading(readByPip(args, folder, folder, project));
  if (!SYNCS.test(line) || args.includes("--no-editable")) return null;
  return reading(copiedByLock(folder, project));
};
