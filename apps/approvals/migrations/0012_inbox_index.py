from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0011_review"),
        ("clusters", "0008_measured"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="request",
            index=models.Index(condition=models.Q(("status", "pending")), fields=["created_at", "id"], name="inbox"),
        ),
    ]
