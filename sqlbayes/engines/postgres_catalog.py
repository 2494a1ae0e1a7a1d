"""Queries of PostgreSQL's catalog. In each, `{0}` stands for the OID of a relation."""

RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')"

_VIEWS_READ = """
    SELECT r.ev_class AS reader, d.refobjid AS used FROM pg_rewrite r JOIN pg_depend d
    ON d.classid = 'pg_rewrite'::REGCLASS AND d.objid = r.oid AND d.refclassid = 'pg_class'::REGCLASS
    WHERE r.ev_type = '1'"""

# Below a relation are what views read and the partitions of tables. Emptying a table above one empties it too.
READ_THROUGH = f"""
    WITH RECURSIVE uses AS ({_VIEWS_READ} UNION ALL SELECT inhparent, inhrelid FROM pg_inherits),
    below (id) AS (SELECT {{0}}::OID UNION SELECT used FROM uses JOIN below ON reader = id),
    around (id) AS (SELECT id FROM below UNION SELECT inhparent FROM pg_inherits JOIN around ON inhrelid = id)
    SELECT n.nspname, c.relname FROM {RELATIONS} AND c.oid IN (SELECT id FROM around)"""

VIEWS_OVER = f"""
    SELECT n.nspname, c.relname FROM {RELATIONS} AND NOT pg_is_other_temp_schema(n.oid)
    AND c.oid IN (SELECT reader FROM ({_VIEWS_READ}) AS uses WHERE used = {{0}} AND reader <> used)"""

HEADING = """
    SELECT attname, atttypid, atttypmod, attcollation FROM pg_attribute
    WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""

_GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::REGROLE::TEXT END"
_ONWARD = "CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END"

PUBLISHED_WITHOUT_IDENTITY = f"""
    SELECT 1 FROM {RELATIONS} AND c.oid = {{0}} AND c.relreplident IN ('d', 'n')
    AND (n.nspname, c.relname) IN (SELECT schemaname, tablename FROM pg_publication_tables)
    AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND c.relreplident = 'd')"""

# The queries below give the statements that pass a relation's settings on to a new one of its name.
# ALTER TABLE also takes a view. A materialized view's options are about storage, which the new view has none of.
OPTIONS = """
    SELECT format('ALTER TABLE %s SET (%s)', oid::REGCLASS, option) FROM pg_class, unnest(reloptions) AS option
    WHERE oid = {0} AND relkind <> 'm'"""

ACCESS_AND_COMMENT = f"""
    SELECT statement FROM pg_class c, CAST(c.oid AS REGCLASS) AS own_name, LATERAL (
        SELECT 1, format('ALTER TABLE %s OWNER TO %s', own_name, relowner::REGROLE)
        UNION ALL SELECT 2, format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', own_name) WHERE relrowsecurity
        UNION ALL SELECT 2, format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', own_name) WHERE relforcerowsecurity
        UNION ALL SELECT 2, format('ALTER TABLE %s REPLICA IDENTITY FULL', own_name) WHERE relreplident = 'f'
        UNION ALL SELECT 2, format(
            'CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', policyname, own_name, permissive, cmd,
            (SELECT string_agg(quote_ident(role), ', ') FROM unnest(roles) AS role),
            'USING (' || qual || ')', 'WITH CHECK (' || with_check || ')'
        )
        FROM pg_policies WHERE tablename = relname AND quote_ident(schemaname) = relnamespace::REGNAMESPACE::TEXT
        UNION ALL SELECT 3, format(
            'COMMENT ON %s %s IS %L', CASE WHEN relkind IN ('v', 'm') THEN 'VIEW' ELSE 'TABLE' END, own_name,
            obj_description(c.oid, 'pg_class')
        )
        UNION ALL SELECT 4, format('GRANT %s ON %s TO %s %s', privilege_type, own_name, {_GRANTEE}, {_ONWARD})
        FROM aclexplode(relacl)
    ) AS own (step, statement) WHERE c.oid = {{0}} ORDER BY step"""

# The same for its columns, each with the column's name.
COLUMN_ACCESS_AND_COMMENTS = f"""
    SELECT attname, statement FROM pg_attribute, LATERAL (
        SELECT format('COMMENT ON COLUMN %s.%I IS %L', attrelid::REGCLASS, attname, note)
        FROM col_description(attrelid, attnum) AS note WHERE note IS NOT NULL
        UNION ALL SELECT format(
            'GRANT %s (%I) ON %s TO %s %s', privilege_type, attname, attrelid::REGCLASS, {_GRANTEE}, {_ONWARD}
        )
        FROM aclexplode(attacl)
    ) AS own (statement) WHERE attrelid = {{0}} AND attnum > 0"""

# The statements that take back what default privileges gave on the new relation.
REVOCATIONS = f"""
    SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::REGCLASS, {_GRANTEE})
    FROM pg_class, aclexplode(relacl) WHERE oid = {{0}} AND grantee <> relowner"""
