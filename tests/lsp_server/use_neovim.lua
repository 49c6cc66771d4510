-- Loads the shipped configuration, exercises the LSP features on an ABAP file, and prints the results as JSON.
local config_path, source_path = arg[1], arg[2]
local results = {}

local function wait_until(description, condition)
  assert(vim.wait(60000, condition, 20), "timed out waiting for " .. description)
end

local function has_diagnostics(expected_count)
  return function()
    return #vim.diagnostic.get(0) == expected_count
  end
end

dofile(config_path)
vim.cmd.edit(vim.fn.fnameescape(source_path))
wait_until("diagnostics", has_diagnostics(2))
results.underlined = vim.tbl_map(function(diagnostic)
  return vim.api.nvim_buf_get_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
end, vim.diagnostic.get(0))

vim.fn.search("konv")
vim.lsp.buf.hover()
wait_until("the hover", function()
  return vim.b.lsp_floating_preview ~= nil
end)
local hover_buffer = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
results.hover = table.concat(vim.api.nvim_buf_get_lines(hover_buffer, 0, -1, false), "\n")

vim.fn.search("vbtyp")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
wait_until("the fix", has_diagnostics(1))
results.fixed = vim.fn.getline(".")

vim.api.nvim_buf_set_lines(0, -1, -1, false, { "DATA other TYPE vbtyp." })
wait_until("the appended finding", has_diagnostics(2))
vim.lsp.buf.code_action({ apply = true, context = { only = { "source.migrate.s4lens" } } })
wait_until("the whole-file fix", has_diagnostics(1)) -- the fix of the KONV read is unsafe
results.fixed_by_source_action = vim.fn.getline("$")
vim.fn.append("$", "SELECT kwert FROM konv INTO TABLE amounts WHERE knumv = number.")
wait_until("the appended read", has_diagnostics(2))

vim.fn.writefile({ "builtin = false" }, "s4lens.toml")
wait_until("the new settings", has_diagnostics(0))
io.stdout:write(vim.json.encode(results))
