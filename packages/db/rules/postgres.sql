SET LOCAL client_encoding = 'UTF8';

DO $$
DECLARE
  grantee text := current_setting('sharness.grantee');
  old record;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = grantee) THEN
    EXECUTE format('CREATE ROLE %I NOLOGIN', grantee);
  END IF;
  FOR old IN SELECT polname, polrelid::regclass AS tab FROM pg_policy WHERE polroles = ARRAY[grantee::regrole::oid] LOOP
    EXECUTE format('DROP POLICY %I ON %s', old.polname, old.tab);
  END LOOP;
  FOR old IN SELECT DISTINCT objid::regclass AS tab FROM pg_shdepend JOIN pg_database d ON d.oid = dbid
    WHERE datname = current_database() AND classid = 'pg_class'::regclass AND refobjid = grantee::regrole AND deptype = 'a' LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %I', old.tab, grantee);
  END LOOP;
END $$;

-- Grants one operation on one table: on the listed columns but the hidden, and on
-- records that pass "existing" before and "stored" after.
CREATE OR REPLACE PROCEDURE pg_temp.sharness_allow(tab text, op text, views boolean = false,
  listed text[] = NULL, hidden text[] = '{}', computed boolean = true, existing text = NULL, stored text = NULL)
LANGUAGE plpgsql AS $$
DECLARE
  grantee text := current_setting('sharness.grantee');
  t regclass := quote_ident(tab)::regclass;
  c pg_class := (SELECT pg_class FROM pg_class WHERE oid = t);
  found_name text;
BEGIN
  FOR found_name IN SELECT unnest(listed || hidden) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = t LOOP
    RAISE EXCEPTION '% has no column %', t, found_name;
  END LOOP;
  IF NOT views AND (c.relkind IN ('v', 'm') OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = t)) THEN
    RETURN;
  END IF;
  EXECUTE format('GRANT USAGE ON SCHEMA %s TO %I', c.relnamespace::regnamespace, grantee);
  IF listed IS NULL AND hidden = '{}' THEN
    EXECUTE format('GRANT %s ON %s TO %I', op, t, grantee);
  ELSE
    FOR found_name IN SELECT attname FROM pg_attribute WHERE attrelid = t AND attnum > 0 AND NOT attisdropped
      AND (listed IS NULL OR attname = ANY (listed)) AND attname <> ALL (hidden) AND (computed OR attgenerated = '') LOOP
      EXECUTE format('GRANT %s (%I) ON %s TO %I', op, found_name, t, grantee);
    END LOOP;
  END IF;
  FOR found_name IN SELECT pg_get_serial_sequence(t::text, attname) FROM pg_attribute WHERE attrelid = t AND atthasdef AND op = 'insert' LOOP
    CONTINUE WHEN found_name IS NULL;
    EXECUTE format('GRANT USAGE ON SEQUENCE %s TO %I', found_name, grantee);
  END LOOP;
  IF existing IS NULL AND stored IS NULL THEN
    RETURN;
  END IF;
  -- Other roles keep the access that they had.
  IF NOT c.relrowsecurity THEN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t);
    EXECUTE format('DROP POLICY IF EXISTS sharness_as_before ON %s', t);
    EXECUTE format('CREATE POLICY sharness_as_before ON %s USING (true)', t);
  END IF;
  EXECUTE format('CREATE POLICY %I ON %s AS RESTRICTIVE FOR %s TO %I %s %s', op || '_' || grantee, t, op, grantee,
    'USING (' || existing || ')', 'WITH CHECK (' || stored || ')');
END $$;

-- Grants one operation on every table that there is now, but those that are named.
CREATE OR REPLACE PROCEDURE pg_temp.sharness_allow_rest(op text, views boolean, named text[])
LANGUAGE plpgsql AS $$
DECLARE
  tab text;
BEGIN
  FOR tab IN SELECT relname FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND pg_table_is_visible(oid)
    AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
    AND relname <> ALL (named) AND relname !~* '^(sharness|sqlite|pg)_' LOOP
    CALL pg_temp.sharness_allow(tab, op, views);
  END LOOP;
END $$;
