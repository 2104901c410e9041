-- Every operation on a shared job. Redis runs a script whole, which makes each of them atomic.
--
-- KEYS[1] is the job's name, and the other keys are made from it. ARGV holds the job's id, the
-- operation, the worker, its timeout, the number of its call, the format that it writes, and then
-- the operation's arguments.
-- Link keys have 63 bits and Lua's numbers 53, so they stay strings.

local job = KEYS[1]                 -- hash: format, id, totals, clock and leader
local entries = job .. ':entries'   -- hash: name -> bytes
local links = job .. ':links'       -- hash: link key -> record, as in records.py
local waiting = job .. ':waiting'   -- sorted set: link key by priority
local parked = job .. ':parked:'    -- for each status, a hash: link key -> trap group
local leases = job .. ':leases'     -- hash: link key -> worker, host, delay, concurrency, time
local busy = job .. ':busy'         -- hash: host -> leases
local resting = job .. ':resting'   -- sorted set: host by the end of its pause
local sites = job .. ':sites'       -- hash: site -> requests
local journal = job .. ':journal'   -- hash: number -> requests by then, found (0 or 1), JSON
local parts = job .. ':part:'       -- for each part, a hash: number -> bytes
local sketches = job .. ':sketches' -- hash: id -> sketch
local marks = job .. ':marks'       -- hash: index key -> id of a sketch
local workers = job .. ':workers'   -- sorted set: worker by its deadline on the job's clock
local replies = job .. ':replies'   -- hash: worker -> its latest call that must not run twice
local settings = job .. ':settings' -- hash: worker -> the settings that workers must share

local WAITING, LEASED, DONE = 0, 1, 2
local REVISIT = 32
local call = redis.call
local id, operation, worker = ARGV[1], ARGV[2], ARGV[3]
local timeout, serial, format = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local position = 6

local function take()
  position = position + 1
  return ARGV[position]
end

local function take_number() return tonumber(take()) end

-- An iterator over the next `count` arguments, or over all that are left.
local function each(count)
  local last = count and position + count or #ARGV
  return function() return position < last and take() or nil end
end

local function now()
  local time = call('TIME')
  return time[1] + time[2] / 1e6
end

local function total(name) return tonumber(call('HGET', job, name)) or 0 end

-- Links. A record starts with status (1 byte), priority (8), tries (4), trap group (8),
-- depth (4), flags (1) and crashes (1).

local function status_of(record) return record and record:byte(1) end

local function with_status(record, status) return string.char(status) .. record:sub(2) end

local function with_crash(record)
  return record:sub(1, 26) .. string.char(math.min(record:byte(27) + 1, 255)) .. record:sub(28)
end

local function put(key, record, old_status)
  local status = status_of(record)
  call('HSET', links, key, record)
  if old_status == WAITING and status ~= WAITING then
    call('ZREM', waiting, key)
  elseif old_status and old_status > DONE then
    call('HDEL', parked .. old_status, key)
  end
  if status == WAITING then
    local priority = struct.unpack('<d', record, 2)
    call('ZADD', waiting, priority == priority and priority or '-inf', key) -- ZADD refuses NaN
  elseif status > DONE then
    call('HSET', parked .. status, key, record:sub(14, 21))
  end
end

local function add()
  for key in each() do
    local record, old = take(), call('HGET', links, key)
    local status = status_of(old)
    local is_open = status ~= DONE or bit.band(record:byte(26), REVISIT) > 0
    if record ~= old and status ~= LEASED and is_open then put(key, record, status) end
  end
end

local function waiting_record(key)
  local record = call('HGET', links, key)
  return status_of(record) == WAITING and record
end

-- Leases and workers

local function host_wait(host)
  return math.max((tonumber(call('ZSCORE', resting, host)) or 0) - now(), 0)
end

local function release(key, host, pause)
  call('HDEL', leases, key)
  if call('HINCRBY', busy, host, -1) <= 0 then call('HDEL', busy, host) end
  if pause > host_wait(host) then call('ZADD', resting, now() + pause, host) end
end

local function stay_alive() call('ZADD', workers, total('clock') + timeout, worker) end

local function dismiss(name, has_crashed)
  local all = call('HGETALL', leases)
  for i = 1, #all, 2 do
    local key, holder, host, delay = all[i], cmsgpack.unpack(all[i + 1])
    if holder == name then
      release(key, host, delay)
      local record = with_status(call('HGET', links, key), WAITING)
      put(key, has_crashed and with_crash(record) or record)
    end
  end
  call('ZREM', workers, name)
  call('HDEL', replies, name)
end

local function put_entry(number, spent, found)
  call('HSET', journal, number, spent .. ' ' .. found .. ' ' .. take())
  for name in each(2 * take_number()) do call('HSET', parts .. name, number, take()) end
end

-- The operations. `Store` in base.py documents them.

local operations = { add = add }

function operations.load() return call('HGET', entries, take()) end

function operations.save()
  for name in each() do call('HSET', entries, name, take()) end
end

function operations.save_if_new()
  if call('HEXISTS', entries, ARGV[position + 1]) == 1 then return 0 end
  operations.save()
  return 1
end

function operations.lookup() return call('HMGET', links, unpack(ARGV, position + 1)) end

function operations.best()
  local keys = call('ZREVRANGE', waiting, take(), take())
  return { keys, #keys > 0 and call('HMGET', links, unpack(keys)) or {} }
end

function operations.scan() return call('HSCAN', links, take(), 'COUNT', take()) end

function operations.rescore()
  for key in each() do
    local priority, record = take(), waiting_record(key)
    if record then put(key, record:sub(1, 1) .. priority .. record:sub(10), WAITING) end
  end
end

function operations.park()
  local status = take_number()
  for key in each() do
    local record = waiting_record(key)
    if record then put(key, with_status(record, status), WAITING) end
  end
end

function operations.revive()
  local status, group, count = take_number(), take(), 0
  local cursor, found = unpack(call('HSCAN', parked .. status, take(), 'COUNT', take()))
  for i = 1, #found, 2 do
    if group == '' or group == found[i + 1] then
      local record = with_status(call('HGET', links, found[i]), WAITING)
      put(found[i], record:sub(1, 9) .. '\0\0\0\0' .. record:sub(14), status)
      count = count + 1
    end
  end
  return { cursor, count }
end

function operations.count() return call('HLEN', parked .. take()) end

function operations.parked()
  local found, keys = call('HSCAN', parked .. take(), 0, 'COUNT', take() * 10)[2], {}
  for i = 1, #found, 2 do keys[#keys + 1] = found[i] end
  return keys
end

function operations.lease()
  local key, host, site = take(), take(), take()
  local budget, target, site_cap = take_number(), take_number(), take_number()
  local concurrency, delay = take_number(), take_number()
  local function reached(limit, count) return limit > 0 and (tonumber(count) or 0) >= limit end

  local record = waiting_record(key)
  if not record then return 'GONE' end
  if reached(budget, total('spent')) or reached(target, total('found') + call('HLEN', leases)) then
    return 'SPENT'
  end
  if reached(site_cap, call('HGET', sites, site)) then return 'SITE_FULL' end
  if reached(concurrency, call('HGET', busy, host)) or host_wait(host) > 0 then
    return 'HOST_BUSY'
  end
  put(key, with_status(record, LEASED), WAITING)
  call('HSET', leases, key, cmsgpack.pack(worker, host, delay, concurrency, now()))
  call('HINCRBY', busy, host, 1)
  call('HINCRBY', sites, site, 1)
  call('HINCRBY', job, 'spent', 1)
  stay_alive()
  return false
end

function operations.finish()
  local key, record, site, sent, pause = take(), take(), take(), take_number(), take_number()
  local holder, host = cmsgpack.unpack(call('HGET', leases, key) or '')
  if holder ~= worker then return 0 end
  release(key, host, pause)
  put(key, record)
  if sent == 0 then
    call('HINCRBY', sites, site, -1)
    call('HINCRBY', job, 'spent', -1)
  end
  local found = take_number() -- nil where there is no journal entry
  if found then put_entry(call('HINCRBY', job, 'fetched', 1), total('spent'), found) end
  if found == 1 then
    call('HSET', job, 'found', total('found') + 1, 'spent_at_last_find', total('spent'))
  end
  add()
  return 1
end

function operations.host_waits()
  local time, waits = now(), {}
  local found = call('ZRANGEBYSCORE', resting, time, '+inf', 'WITHSCORES')
  for i = 1, #found, 2 do waits[found[i]] = found[i + 1] - time end
  return cjson.encode(waits)
end

function operations.holds()
  local time, all, others = now(), {}, {}
  for _, lease in ipairs(call('HVALS', leases)) do
    local holder, host, _, concurrency, taken_at = cmsgpack.unpack(lease)
    local count, most, age = unpack(all[host] or { 0, 0, math.huge })
    all[host] = { count + 1, math.max(most, concurrency), math.min(age, time - taken_at) }
    if holder ~= worker or others[host] then others[host] = all[host] end
  end
  return cjson.encode(others)
end

function operations.site_requests() return call('HMGET', sites, unpack(ARGV, position + 1)) end

function operations.register()
  local sketch, own_id, held = take(), call('HLEN', sketches) + 1, {}
  for mark in each() do
    local holder = tonumber(call('HGET', marks, mark))
    held[#held + 1] = holder and holder ~= own_id and call('HGET', sketches, holder) or false
    if not holder then
      call('HSET', marks, mark, own_id)
      call('HSETNX', sketches, own_id, sketch)
    end
  end
  return held
end

function operations.marks() return call('HSCAN', marks, take(), 'COUNT', take()) end

function operations.sketches() return call('HMGET', sketches, unpack(ARGV, position + 1)) end

function operations.journal()
  local after, count, numbers = take_number(), take_number(), {}
  for number = after + 1, math.min(after + count, total('fetched')) do
    numbers[#numbers + 1] = number
  end
  if #numbers == 0 then return { {} } end
  local columns = { call('HMGET', journal, unpack(numbers)) }
  for name in each() do columns[#columns + 1] = call('HMGET', parts .. name, unpack(numbers)) end
  return columns
end

function operations.revise()
  local number, spent, found = take(), take(), take_number()
  call('HINCRBY', job, 'found', found - call('HGET', journal, number):match(' (%d)'))
  put_entry(number, spent, found)
  for name in each() do call('HDEL', parts .. name, number) end
end

function operations.progress()
  return {
    total('spent'), total('fetched'), total('found'), total('spent_at_last_find'),
    call('HLEN', leases), call('EXISTS', waiting),
  }
end

-- The job's clock all but stops while no heartbeat arrives. So when Redis comes back, however late,
-- each worker has time to report before it is taken for dead.
function operations.heartbeat()
  local time = now()
  local clock = total('clock') + math.max(math.min(time - total('beat_at'), timeout / 3), 0)
  call('HSET', job, 'clock', clock, 'beat_at', time)
  stay_alive()
  for _, dead in ipairs(call('ZRANGEBYSCORE', workers, '-inf', clock)) do dismiss(dead, true) end
  call('ZREMRANGEBYSCORE', resting, '-inf', time)
  if not call('ZSCORE', workers, call('HGET', job, 'leader') or '') then
    call('HSET', job, 'leader', worker)
  end
  return call('HGET', job, 'leader') == worker
end

function operations.join()
  call('HSET', settings, worker, take())
  stay_alive()
  local all, peers = call('ZRANGE', workers, 0, -1, 'WITHSCORES'), {}
  for i = 1, #all, 2 do
    local theirs = all[i] ~= worker and call('HGET', settings, all[i])
    if theirs then peers[#peers + 1] = { all[i], all[i + 1], theirs } end
  end
  return peers
end

function operations.leave()
  dismiss(worker, false)
  call('HDEL', settings, worker)
end

if operation == 'open' then
  local create = take_number()
  if create == 1 and call('EXISTS', job) == 0 then call('HSET', job, 'format', format, 'id', id) end
  return call('HMGET', job, 'format', 'id')
end
if call('HGET', job, 'id') ~= id then return redis.error_reply('NOJOB') end
-- Older records stay as they are, beside those of newer forms. A crawl saves before all else.
if (operation == 'save' or operation == 'revise') and total('format') < format then
  call('HSET', job, 'format', format)
end
if serial == 0 then return operations[operation]() end

-- A numbered call runs once. If its reply is lost and it is sent again, it gets the same reply.
local latest, reply = cmsgpack.unpack(call('HGET', replies, worker) or '')
if not latest or latest < serial then
  reply = operations[operation]()
  call('HSET', replies, worker, cmsgpack.pack(serial, reply))
end
return reply
