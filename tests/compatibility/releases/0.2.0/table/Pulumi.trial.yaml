encryptionsalt: v1:t0BsvDyolA4=:v1:BMZ29+JJVLPk60Sn:Y+rId5tNdTDnRUJIXaLHYYUlqv/7lw==
config:
  trial:costCentre:
    secure: v1:mqZ7eZxAQ38DG/ga:x8d3s0+X9EPDFVM+vSKR8/vOaeAEZ4OInwxPwY/dP00=
