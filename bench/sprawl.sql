-- The past of a company, for each unit of :scale. What is rare is the oldest, and the first clerk has a tenth of all.
CREATE TEMP TABLE n (i INTEGER PRIMARY KEY, clerk TEXT);
WITH RECURSIVE up (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM up WHERE i + 1 < 10000 * :scale)
INSERT INTO n SELECT i, printf('clerk-%05d', iif(i / 10 % 10 = 0, 0, i / 10 % (10 * :scale))) FROM up;

UPDATE revisions SET seq = json_array_length(:commits) + 1;
INSERT INTO revisions (seq, commit_hash, live_at, cause, plan)
SELECT key + 1, value, :now, 'pushed by dana', (SELECT plan FROM revisions) FROM json_each(:commits);

-- 10,000 entries over 300 days, ten to a run: four calls, of which the last two were asked for and approved.
INSERT INTO journal (seq, at, event, run_id, step_key, employee, operation, args, counterparty, detail, commit_hash, place, person, granted_by, hash)
SELECT seq, at, event, run, step, clerk, operation, CAST(args AS BLOB), party, '', '', '', person, '',
    seal(seq, at, event, run, step, clerk, operation, args, party, '', '', '', person, '')
FROM (SELECT i + 1 AS seq, :now - (10000 * :scale - i) * 2592000 / :scale AS at, printf('run-%06d', i / 10) AS run, clerk,
    '["allowed", "succeeded", "asked", "approved", "allowed", "succeeded", "asked", "approved", "allowed", "succeeded"]' ->> (i % 10) AS event,
    's' || ((i % 10 + 2) / 4) AS step, iif(i < 200, 'mail.message.send', iif(i % 10 < 2, 'ledger.invoice.create', 'ledger.bill.create')) AS operation,
    '{"vendor":"Acme","amountCents":100}' AS args, iif(i < 200, 'birch', 'acme') AS party, iif(i % 10 IN (3, 4, 7, 8), 'dana', '') AS person FROM n);

-- 1,000 runs, of which the last 50 wait for an approval. Half have had one.
INSERT INTO runs (id, root, context, kind, employee, workflow, concurrency, trigger_type, started_by, mode, loosened_from, parent, depth, payload_key, commit_hash, state, created_at, ended_at)
SELECT id, id, id, 'workflow', clerk, iif(k < 50, 'rare', 'pass'), 1, 'manual', 'dana', 0, 0, '', 0, '', (SELECT commit_hash FROM revisions ORDER BY seq DESC LIMIT 1),
    iif(k < 50, 'failed', iif(k < 950 * :scale, 'succeeded', 'waiting')), :now, iif(k < 950 * :scale, :now, NULL)
FROM (SELECT i / 10 AS k, printf('run-%06d', i / 10) AS id, clerk FROM n WHERE i % 10 = 0);
INSERT INTO inbox (id, kind, employee, operation, args, via, summary, reason, place, owner_only, run_id, step_key, created_at, answer, answered_at)
SELECT 'ask-' || seq, 'ask', employee, 'ledger.bill.create', CAST('{"vendor":"Acme","amountCents":100}' AS BLOB), '', 'record a bill', '', '', 0, id, 's1', :now,
    iif(ended_at, 'approved', ''), ended_at FROM runs WHERE seq > 500 * :scale;
INSERT INTO inbox (id, kind, employee, operation, args, via, summary, reason, place, owner_only, run_id, step_key, created_at)
SELECT 'notice-' || i, 'notice', 'clerk-00003', '', CAST('{}' AS BLOB), '', 'A step failed', '', '', 0, '', '', :now FROM n WHERE i < 10;

-- 100 chats of ten messages, of which the first has 200 more, under a summary. 200 posts to one team.
INSERT INTO conversations (id, employee, person, context, setup, progress, run_id, updated_at)
SELECT 'chat-' || i, iif(i < 5, 'clerk-00001', 'clerk-00002'), 'dana', 'chat-' || i, CAST('{"title":"Bills"}' AS BLOB), CAST('{}' AS BLOB), printf('run-%06d', 50 + i), :now - 100 * :scale + i
FROM n WHERE i < 100 * :scale;
UPDATE runs SET kind = 'chat', workflow = '', conversation = c.id, employee = c.employee FROM conversations c WHERE runs.id = c.run_id;
INSERT INTO messages (conversation, seq, run_id, author, problem, content, at)
SELECT 'chat-' || chat, seq, printf('run-%06d', 50 + chat), iif(seq % 2, 'dana', ''), '', CAST(json_object('role', iif(seq % 2, 'user', 'assistant'), 'text', 'What is due on bill ' || seq || '?') AS BLOB), :now
FROM (SELECT i / 10 AS chat, i % 10 + 1 AS seq FROM n WHERE i < 1000 * :scale UNION ALL SELECT 0, i + 11 FROM n WHERE i < 200 * :scale);
UPDATE conversations SET progress = CAST(json_object('summary', 'Bills were due.', 'start', 200 * :scale + 1) AS BLOB) WHERE id = 'chat-0';
INSERT INTO team_posts (team, context, isolated, author, text, at) SELECT 'team-0', 'team:team-0', 0, 'dana', 'Post ' || i, :now FROM n WHERE i < 200 * :scale;

-- 500 notes, 50 articles, 100 contacts and 10 tokens.
INSERT INTO notes (id, person, employee, context, text, digest, written_by, written_at)
SELECT 'mem-' || i, '', clerk, '', printf('Vendor v%d pays on day %d of the month.', i, i % 28), i, 'dana', :now FROM n WHERE i < 500 * :scale;
INSERT INTO articles (id, title, archived, written_by, written_at, body)
SELECT 'kb-' || i, 'Terms of v' || i, 0, 'dana', :now, replace(hex(zeroblob(10)), '00', printf('Vendor v%d is paid within thirty days. ', i)) FROM n WHERE i < 50 * :scale;
INSERT INTO article_words (rowid, title, body) SELECT seq, title, body FROM articles;
INSERT INTO contacts (employee, context, id, deleted, folded, card)
SELECT '', '', 'contact-' || i, 0, 'vendor v' || i, json_object('id', 'contact-' || i, 'name', 'Vendor v' || i) FROM n WHERE i < 100 * :scale;
INSERT INTO tokens (hash, kind, subject, person, public_key, created_at, expires_at)
SELECT hex(randomblob(32)), kind, subject, person, public_key, created_at, expires_at FROM (SELECT * FROM tokens LIMIT 1), n WHERE i < 10 * :scale;
