"""Release 0.1.0 writes no kind, and still runs during an upgrade or after a rollback.

A target that it mirrors must not pass for a Profile: the watcher would find no such Profile, and end its grants.
"""

from django.db import migrations

# The last statement mends what was mirrored since 0005. The lock keeps it from a deadlock with the old watcher.
KEEP_KIND = """
    LOCK TABLE clusters_profile IN EXCLUSIVE MODE;
    CREATE FUNCTION clusters_keep_kind() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        NEW.kind := 'Target';
        NEW.data := NEW.data || '{"kind": "Target"}';
        RETURN NEW;
    END $$;
    CREATE TRIGGER keep_kind BEFORE INSERT OR UPDATE OF data ON clusters_profile
    FOR EACH ROW WHEN (NEW.target_in <> '') EXECUTE FUNCTION clusters_keep_kind();
    UPDATE clusters_profile SET data = data WHERE target_in <> '';
"""


class Migration(migrations.Migration):
    dependencies = [("clusters", "0008_measured")]

    operations = [migrations.RunSQL([KEEP_KIND], "DROP FUNCTION clusters_keep_kind CASCADE")]
