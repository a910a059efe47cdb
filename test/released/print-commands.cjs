// Loaded before the built `weft --version`, to print what the CLI told Commander. That is what
// `--help` shows, with the hidden flags too, and it takes one process instead of one a command.
const { EventEmitter } = require("node:events");

function describe(command) {
  return {
    names: [command.name(), ...command.aliases()],
    arguments: command.registeredArguments,
    options: command.options,
    commands: command.commands.map(describe),
  };
}

// Commander is bundled, so its program is met as the emitter of this event.
const { emit } = EventEmitter.prototype;
EventEmitter.prototype.emit = function (name, ...rest) {
  if (name === "option:version")
    require("node:fs").writeFileSync("commands.json", JSON.stringify(describe(this)));
  return emit.call(this, name, ...rest);
};
