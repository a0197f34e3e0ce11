# The key names ada@example.com, which is the user's address. Nobody has its private half.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoGPGKey
metadata:
  name: ada-signing
  namespace: team-a
spec:
  userRef: {name: ada}
  key: |
    -----BEGIN PGP PUBLIC KEY BLOCK-----

    mDMEazYa0xYJKwYBBAHaRw8BAQdAiG0rAXCAZZc0RqXmOM6AKi7Zev+pqa5sLhla
    xaN9rKO0FUFkYSA8YWRhQGV4YW1wbGUuY29tPoiQBBMWCAA4FiEEGeIayla4Mnhz
    Sax9nMrETQFP9NIFAms2GtMCGwMFCwkIBwIGFQoJCAsCBBYCAwECHgECF4AACgkQ
    nMrETQFP9NK9lgEAqsyIYUBFhtaZ3Lt0OpVh6hrikUWjZc5E9QcXM/UXRXMBAJKL
    r3iC2d7W1iQwjGLZw7EfHuu5RUyq+zp/NnzkVCYO
    =jM9y
    -----END PGP PUBLIC KEY BLOCK-----
