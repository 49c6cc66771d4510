-- s4lens for Neovim 0.11 or later. Copy this file into the `plugin` directory of your configuration.

local extensions = { asddls = "abap_cds", ddls = "abap_cds", acds = "abap_cds" }
for _, extension in ipairs({ "ABAP", "asprog", "aclass", "asinc", "asfunc", "asfugr", "aint", "acinc" }) do
  extensions[extension] = "abap"
end
vim.filetype.add({ extension = extensions })

vim.lsp.config("s4lens", {
  cmd = { "s4lens-lsp", "--stdio" },
  filetypes = { "abap", "abap_cds" },
  root_markers = { "s4lens.toml", ".s4lens", ".git" },
  before_init = function(params)
    -- Neovim 0.11 does not support diagnostic refresh requests, which are needed after an ingest.
    -- Disable pull diagnostics so that the server pushes them.
    if not vim.tbl_get(params.capabilities, "workspace", "diagnostics", "refreshSupport") then
      params.capabilities.textDocument.diagnostic = nil
    end
  end,
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
})

vim.lsp.enable("s4lens")
