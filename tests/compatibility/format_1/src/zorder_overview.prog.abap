REPORT zorder_overview.

PARAMETERS p_vbeln TYPE vbak-vbeln.

START-OF-SELECTION.
  SELECT SINGLE knumv FROM vbak WHERE vbeln = @p_vbeln INTO @DATA(pricing_number).

  SELECT posnr, gbsta FROM vbup WHERE vbeln = @p_vbeln INTO TABLE @DATA(statuses).

  SELECT kposn, kschl, kwert FROM konv WHERE knumv = @pricing_number INTO TABLE @DATA(conditions).

  SELECT matnr, mtart FROM mara INTO TABLE @DATA(materials).
* SELECT SINGLE gbstk FROM vbuk WHERE vbeln = @p_vbeln INTO @DATA(status).

  CALL FUNCTION 'Z_OLD_PRICE'
    EXPORTING
      order = p_vbeln.
