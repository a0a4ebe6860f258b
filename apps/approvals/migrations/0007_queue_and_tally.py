from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0006_unlimited"),
        ("clusters", "0004_targets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("data", models.JSONField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="profileledger",
            name="ledgers_due",
        ),
        migrations.AddIndex(
            model_name="profileledger",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["-priority", "due_at"], name="work_queue"
            ),
        ),
    ]
