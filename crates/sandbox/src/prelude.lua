-- Runs before each script. It takes away what could reach outside, and closes the ways around the limits.
local is_stopped, charge = ...
local raw_pcall, raw_rep, error, type, tostring, tonumber = pcall, string.rep, error, type, tostring, tonumber
local raw_find, raw_gmatch, sub = string.find, string.gmatch, string.sub

os = { time = os.time, date = os.date, difftime = os.difftime }
print = function() end
dofile, loadfile, load, loadstring, getfenv, setfenv, newproxy, collectgarbage, coroutine, string.dump = nil

local libraries = { os = os, string = string, table = table, math = math }
function require(name)
  return libraries[name] or error("there is no module " .. tostring(name))
end

-- A script must not catch the error that stops it.
local function pass_on(...)
  if is_stopped() then error("stopped") end
  return ...
end
function pcall(...) return pass_on(raw_pcall(...)) end
function xpcall(action, handler)
  local function handle(succeeded, ...)
    if succeeded then return true, ... end
    return false, handler(...)
  end
  return handle(pcall(action))
end

function string.rep(text, count)
  charge(count)
  return raw_rep(text, count)
end

local raw_insert, raw_sort, select = table.insert, table.sort, select
function table.insert(list, ...)
  local position = select("#", ...) > 1 and ...
  charge(#list - (tonumber(position) or #list))
  return raw_insert(list, ...)
end

-- The hook sees the comparisons only if they are made in Lua.
function table.sort(list, is_before)
  return raw_sort(list, function(one, other)
    if is_before then return is_before(one, other) end
    return one < other
  end)
end

-- The most steps that matching a pattern can take. The matcher backtracks where no hook can stop it, and each
-- repetition multiplies its work by the longest run of characters that it could take.
local function worst_case(text, pattern)
  local steps, at = sub(pattern, 1, 1) == "^" and 1 or #text + 1, 1
  while at <= #pattern do
    local last = sub(pattern, at, at) == "%" and at + 1 or at
    if sub(pattern, at, at) == "[" then
      last = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
      repeat
        last = last + (sub(pattern, last, last) == "%" and 2 or 1)
      until last > #pattern or sub(pattern, last, last) == "]"
    end
    local item, after = sub(pattern, at, last), sub(pattern, last + 1, last + 1)
    if item == "%b" then
      last, after = at + 3, ""
    end
    if after == "?" then
      steps = steps * 2
    elseif raw_find(item, "^%%[b1-9]") then
      steps = steps * (#text + 1)
    elseif (after == "*" or after == "+" or after == "-") and item ~= "(" and item ~= ")" then
      local longest = 0
      charge(#text * #pattern)
      for run in raw_gmatch(text, item .. "+") do
        if #run > longest then longest = #run end
      end
      -- A repetition at the end of a pattern takes what it can, and is never tried again.
      if not raw_find(pattern, "^%)*$", last + 2) then steps = steps * (longest + 1) end
    end
    at = last + 1
  end
  return steps
end

for _, name in ipairs({ "find", "match", "gmatch", "gfind", "gsub" }) do
  local raw = string[name]
  string[name] = function(text, pattern, third, fourth)
    local is_plain = name == "find" and fourth
    text, pattern = type(text) == "number" and tostring(text) or text, type(pattern) == "number" and tostring(pattern) or pattern
    if type(text) == "string" and type(pattern) == "string" then
      if #pattern > 1000 then error("the pattern is too long") end
      charge(#pattern * (is_plain and #text or worst_case(text, pattern)))
    end
    return raw(text, pattern, third, fourth)
  end
end
