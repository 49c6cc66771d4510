// Starts s4lens-lsp for ABAP and CDS files. The server implements all language features.
const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// Matches Markdown links to file types that VS Code cannot display; they open in the default application.
const DOCUMENT_LINK_PATTERN = /\]\((file:[^)#]+\.(?:pdf|docx|pptx|xlsx)(?:#page=\d+)?)\)/gi;
const OPEN_DOCUMENT_COMMAND = "s4lens.openDocument";

let client;

async function startClient() {
  const settings = vscode.workspace.getConfiguration("s4lens");
  const command = settings.get("path") || "s4lens-lsp";
  const env = { ...process.env };
  if (settings.get("database")) env.S4LENS_DB = settings.get("database");
  if (!settings.get("inlayHints")) env.S4LENS_INLAY_HINTS = "0";

  client = new LanguageClient(
    "s4lens",
    // Windows searches the working directory for the executable first, so `cwd` must not be the repository.
    { command, args: ["--stdio"], options: { env, cwd: os.homedir() } },
    { documentSelector: [{ language: "abap" }, { language: "abap_cds" }], middleware: { provideHover } },
  );
  try {
    await client.start();
  } catch {
    const message = `Cannot start ${command}. Install s4lens, then set s4lens.path to the full path of s4lens-lsp.`;
    vscode.window.showErrorMessage(message, "Open settings").then((choice) => {
      if (choice) vscode.commands.executeCommand("workbench.action.openSettings", "s4lens.path");
    });
  }
}

async function stopClient() {
  if (client?.isRunning()) await client.dispose();
}

async function restartClient() {
  await stopClient();
  await startClient();
}

function applySafeFixes() {
  return vscode.commands.executeCommand("editor.action.sourceAction", { kind: "source.migrate.s4lens", apply: "first" });
}

async function provideHover(document, position, token, next) {
  const hover = await next(document, position, token);
  if (!hover || vscode.env.remoteName) return hover;
  for (const content of hover.contents) {
    content.value = content.value.replace(
      DOCUMENT_LINK_PATTERN,
      (_, uri) => `](command:${OPEN_DOCUMENT_COMMAND}?${encodeURIComponent(JSON.stringify([uri]))})`,
    );
    content.isTrusted = { enabledCommands: [OPEN_DOCUMENT_COMMAND] };
  }
  return hover;
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.commands.registerCommand("s4lens.fixAll", applySafeFixes),
    vscode.commands.registerCommand("s4lens.restart", restartClient),
    vscode.commands.registerCommand(OPEN_DOCUMENT_COMMAND, (uri) => vscode.env.openExternal(vscode.Uri.parse(uri))),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("s4lens") && restartClient()),
  );
  return startClient();
};

exports.deactivate = stopClient;
