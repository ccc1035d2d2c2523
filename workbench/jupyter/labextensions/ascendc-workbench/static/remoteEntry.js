// Edit %%ascendc cells as C++: colours, indentation and comments.
//
// This is a prebuilt JupyterLab extension with no build step. JupyterLab asks only for an object with `init` and
// `get`, and lends its own modules to `init`.
(() => {
  "use strict";

  const NAME = "ascendc-workbench";
  // A commented-out magic counts too, so that commenting a whole cell can be undone with the same keys.
  const MAGIC = /^\s*(\/\/\s*)?%%ascendc(\s|$)/;
  const HEAD_LENGTH = 200;

  let shared;

  async function borrow(name) {
    const versions = Object.values(shared[name]);
    const version = versions.find((each) => each.loaded) ?? versions[0];
    const factory = await version.get();
    return factory();
  }

  function isCpp(doc) {
    return MAGIC.test(doc.sliceString(0, HEAD_LENGTH));
  }

  // A CodeMirror extension that puts C++ ahead of the cell's own language for as long as the magic is there.
  function languageSwitch({ Compartment, EditorState, Prec }, cpp, source) {
    const slot = new Compartment();
    const asCpp = Prec.highest(cpp);
    const asUsual = [];
    const follow = EditorState.transactionExtender.of((transaction) => {
      const wanted = isCpp(transaction.newDoc) ? asCpp : asUsual;
      return slot.get(transaction.startState) === wanted ? null : { effects: slot.reconfigure(wanted) };
    });
    return [slot.of(MAGIC.test(source) ? asCpp : asUsual), follow];
  }

  async function makePlugin() {
    const state = await borrow("@codemirror/state");
    const editors = await borrow("@jupyterlab/codemirror");
    return {
      id: `${NAME}:cpp-cells`,
      description: "Edits %%ascendc cells as C++.",
      autoStart: true,
      requires: [editors.IEditorExtensionRegistry, editors.IEditorLanguageRegistry],
      async activate(app, extensions, languages) {
        const cpp = (await languages.getLanguage("text/x-c++src")).support;
        extensions.addExtension({
          name: `${NAME}:cpp-cells`,
          factory: ({ model }) =>
            editors.EditorExtensionRegistry.createImmutableExtension(
              languageSwitch(state, cpp, model.sharedModel.getSource()),
            ),
        });
      },
    };
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB[NAME] = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const plugin = await makePlugin();
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
